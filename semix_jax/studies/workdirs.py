"""Result lines from the folders of finished experiments."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from semix_jax.config import validation
from semix_jax.errors import UsageError
from semix_jax.results.workdir import FORMAT_VERSION
from semix_jax.studies.lines import Line

_OF_ALL_SEEDS = ("task", "method", "encoder", "eval_rows", "majority", "majority_macro_f1")


def read(folder: Path) -> list[Line]:
    """Takes an experiment's folder, or a folder of them, as one sweep with a cell for each."""
    found: list[Line] = []
    for path in sorted([*folder.glob("results.json"), *folder.glob("*/results.json")]):
        origin = {"sweep": folder.resolve().name, "paper": None, "cell": path.parent.name}
        try:
            found += [origin | line for line in _lines(path.parent)]
        except UsageError:
            raise
        except (KeyError, TypeError, ValueError, FileNotFoundError) as error:
            raise UsageError(
                f"{path.parent} is not a whole experiment's folder. Mend or move it."
            ) from error
    _refuse_other_data(found)
    _refuse_twins(found)
    return found


def line(results: Mapping[str, Any], run: Line, folder: Path, measures: Iterable[str] = ()) -> Line:
    """Joins a seed's scores with its curve and other measurements, of the first fold."""
    joined = {name: results[name] for name in _OF_ALL_SEEDS} | run
    own = folder / f"seed_{run['seed']}"
    for name in ("curve", *measures):
        for path in filter(Path.exists, (own / f"{name}.jsonl", own / f"fold_0/{name}.jsonl")):
            joined[name] = list(map(json.loads, path.read_bytes().splitlines()))
    return joined


def _lines(folder: Path) -> Iterator[Line]:
    results = json.loads((folder / "results.json").read_bytes())
    if results["format_version"] > FORMAT_VERSION:
        raise UsageError(f"{folder} is from a later release. Upgrade semix-jax.")
    implied = json.loads(json.dumps(validation.implied_values()))  # With JSON's types.
    for run in results["runs"]:
        stored = json.loads((folder / f"seed_{run['seed']}/run.json").read_bytes())["settings"]
        changed = {
            name: value
            for name, value in stored.items()
            if value != implied.get(name) and not name.startswith("the ")  # Those are no fields.
        }
        earlier = validation.earlier_values(changed | {"method": results["method"]})
        origin = {"settings": earlier | changed, "inputs": stored["the data"]}
        yield line(results, run, folder) | origin


def _refuse_other_data(lines: Iterable[Line]) -> None:
    """An edit to the file between two runs would pass for a difference between their methods."""
    first: dict[str, Line] = {}
    for own in lines:
        data = {name: value for name, value in own["settings"].items() if name.startswith("data.")}
        key = json.dumps([own["task"], data], sort_keys=True)
        if (other := first.setdefault(key, own))["inputs"] != own["inputs"]:
            raise UsageError(
                f"{other['cell']} and {own['cell']} ran on different rows of {own['task']}, so "
                "they cannot be compared. Move one of them out of the folder, or run it again."
            )


def _refuse_twins(lines: Iterable[Line]) -> None:
    """One would take the other's place in the tables."""
    first: dict[str, Line] = {}
    for own in lines:
        key = json.dumps([own[name] for name in ("task", "method", "seed", "settings")])
        if (twin := first.setdefault(key, own))["accuracy"] != own["accuracy"]:
            raise UsageError(
                f"{twin['cell']} and {own['cell']} have the same settings but other scores. "
                "Move one of them out of the folder."
            )

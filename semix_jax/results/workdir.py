"""An experiment's folder. Finished seeds are kept, and never mixed with another config's."""

import json
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from semix_jax import atomic
from semix_jax.errors import UsageError, first_line
from semix_jax.validation import flatten

FORMAT_VERSION = 1
# Where the rows lie does not matter: their fingerprint is compared instead.
_UNCOMPARED = ("seeds", "data.dir", "source.")


class Workdir:
    def __init__(self, path: Path, config: ConfigDict, fingerprint: str):
        """Refuses a folder whose results this experiment would replace or contradict."""
        self.path = path
        fields = flatten(json.loads(json.dumps(config.to_dict())))
        self._settings = {k: v for k, v in fields.items() if not k.startswith(_UNCOMPARED)}
        self._settings["the data"] = fingerprint
        try:
            self.finished = dict(map(self._read_run, path.glob("seed_*/run.json")))
            if (path / "results.json").exists():
                self._check_covers(_read(path / "results.json"), config.seeds)
        except (KeyError, TypeError, ValueError) as error:
            raise self._refusal("files that cannot be read as this program's") from error

    def create(self) -> None:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.path).close()
        except OSError as error:
            raise UsageError(
                f"Cannot write to {self.path} ({first_line(error)}). Choose another --workdir."
            ) from error

    def seed_folder(self, seed: int) -> Path:
        return self.path / f"seed_{seed}"

    def finish_seed(self, run: dict[str, Any]) -> None:
        """Marks a seed as done. Call it after writing the seed's other files."""
        _write(self.seed_folder(run["seed"]) / "run.json", {"run": run, "settings": self._settings})
        self.finished[run["seed"]] = run

    def write_results(self, results: Mapping[str, Any]) -> None:
        _write(self.path / "results.json", results)

    def _read_run(self, path: Path) -> tuple[int, dict[str, Any]]:
        stored = _read(path)
        differing = [k for k, value in stored["settings"].items() if self._settings[k] != value]
        if differing:
            raise self._refusal(f"an experiment that differs in {', '.join(differing)}")
        return stored["run"]["seed"], stored["run"]

    def _check_covers(self, results: Mapping[str, Any], seeds: tuple[int, ...]) -> None:
        """A summary may be rewritten only with all of its runs in it."""
        kept = [self.finished.get(seed) for seed in seeds]
        if lost := [run["seed"] for run in results["runs"] if run not in kept]:
            raise self._refusal(f"results for seeds {lost}, which this run would replace")

    def _refusal(self, contents: str) -> UsageError:
        return UsageError(f"{self.path} holds {contents}. Choose another --workdir.")


def _read(path: Path) -> dict[str, Any]:
    stored = json.loads(path.read_bytes())
    if stored["format_version"] > FORMAT_VERSION:
        raise UsageError(f"{path} is from a later release. Upgrade, or choose another --workdir.")
    return stored


def _write(path: Path, contents: Mapping[str, Any]) -> None:
    atomic.write_json(path, {"format_version": FORMAT_VERSION, **contents})

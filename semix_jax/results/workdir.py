"""An experiment's folder. Finished seeds are kept, and never mixed with another config's."""

import contextlib
import json
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock
from ml_collections import ConfigDict

from semix_jax import atomic
from semix_jax.errors import UsageError, first_line
from semix_jax.paths import stamp
from semix_jax.validation import flatten

FORMAT_VERSION = 1
# Where the rows lie does not matter: their fingerprint is compared instead.
_UNCOMPARED = ("seeds", "data.dir", "source.")
_FILES = ("encoder", "words.vectors", "treemix.trees")


class Workdir:
    def __init__(self, path: Path, config: ConfigDict, fingerprint: str):
        """Refuses a folder whose results this experiment would replace or contradict."""
        self.path = path
        fields = flatten(json.loads(json.dumps(config.to_dict())))
        self._settings = {k: v for k, v in fields.items() if not k.startswith(_UNCOMPARED)}
        self._settings["the data"] = fingerprint
        for field in _FILES:
            self._settings[f"the files of {field}"] = stamp(fields[field])
        self._seeds = config.seeds
        self._look()

    @contextlib.contextmanager
    def claim(self) -> Iterator[None]:
        """Makes the folder, and keeps other runs out of it."""
        lock = filelock.FileLock(self.path / ".lock", timeout=0)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except filelock.Timeout as error:
            raise self._refusal("an experiment that is still running") from error
        except OSError as error:
            raise UsageError(
                f"Cannot write to {self.path} ({first_line(error)}). Choose another --workdir."
            ) from error
        try:
            self._look()  # Another run may have ended since.
            yield
        finally:
            lock.release()

    def start_seed(self, seed: int) -> Path:
        """Returns the seed's folder, without what an unfinished attempt wrote there."""
        folder = self.path / f"seed_{seed}"
        for place in [folder, *folder.glob("fold_*")]:
            shutil.rmtree(place / "weights", ignore_errors=True)
            for name in ("augmented.jsonl", "curve.jsonl", "tokenizer.json"):
                (place / name).unlink(missing_ok=True)
        return folder

    def finish_seed(self, run: dict[str, Any]) -> None:
        """Marks a seed as done. Call it after writing the seed's other files."""
        _write(self.path / f"seed_{run['seed']}/run.json", {"run": run, "settings": self._settings})
        self.finished[run["seed"]] = run

    def write_results(self, results: Mapping[str, Any]) -> None:
        _write(self.path / "results.json", results)

    def _look(self) -> None:
        summary = self.path / "results.json"
        try:
            self.finished = dict(map(self._read_run, self.path.glob("seed_*/run.json")))
            self.results = _read(summary) if summary.exists() else {"runs": []}
            # A summary may be rewritten only with all of its runs in it.
            kept = [self.finished.get(seed) for seed in self._seeds]
            lost = [run["seed"] for run in self.results["runs"] if run not in kept]
        except UsageError:
            raise
        except (KeyError, TypeError, ValueError) as error:
            raise self._refusal("files that cannot be read as this program's") from error
        if lost:
            raise self._refusal(f"results for seeds {lost}, which this run would replace")

    def _read_run(self, path: Path) -> tuple[int, dict[str, Any]]:
        stored = _read(path)
        differing = [k for k, value in stored["settings"].items() if self._settings[k] != value]
        if differing:
            raise self._refusal(f"an experiment that differs in {', '.join(differing)}")
        return stored["run"]["seed"], stored["run"]

    def _refusal(self, contents: str) -> UsageError:
        return UsageError(f"{self.path} holds {contents}. Choose another --workdir.")


def _read(path: Path) -> dict[str, Any]:
    stored = json.loads(path.read_bytes())
    if stored["format_version"] > FORMAT_VERSION:
        raise UsageError(f"{path} is from a later release. Upgrade, or choose another --workdir.")
    return stored


def _write(path: Path, contents: Mapping[str, Any]) -> None:
    atomic.write_json(path, {"format_version": FORMAT_VERSION, **contents})

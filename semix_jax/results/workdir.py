"""An experiment's folder. Finished seeds are kept, and never mixed with another config's.

Every host makes the same calls, but only process 0 reads or writes, except through Orbax.
"""

import contextlib
import json
import logging
import uuid
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import jax
from etils import epath
from flax import nnx
from ml_collections import ConfigDict

from semix_jax.config.validation import bearing_on_results, earlier_values, implied_values
from semix_jax.errors import UsageError, first_line
from semix_jax.results import storage
from semix_jax.runtime import atomic, hosts
from semix_jax.runtime.paths import stamp
from semix_jax.training import checkpoints

_log = logging.getLogger(__name__)
FORMAT_VERSION = 1
_FILES = ("encoder", "words.vectors", "treemix.trees")
_REVISION = "the encoder's revision"
_FOLD_FILES = ("augmented.jsonl", "curve.jsonl", "tensorboard", "tokenizer.json", "weights")


def file_stamps(config: ConfigDict) -> dict[str, int]:
    """Returns when the config's local encoder, word vectors and trees were last modified."""
    fields = bearing_on_results(config)
    return {f"the files of {field}": stamp(fields[field]) for field in _FILES}


class Workdir:
    def __init__(self, path: epath.PathLike, config: ConfigDict, fingerprint: str):
        """Refuses a folder whose results this experiment would replace or contradict."""
        self.path = epath.Path(path)
        settings = _as_stored(bearing_on_results(config))
        settings["the data"] = fingerprint  # Its contents matter, and its place does not.
        self._settings = hosts.on_leader(lambda: settings | file_stamps(config))
        if hosts.differ([settings, config.seeds, config.mesh.to_dict(), config.rematerialize]):
            raise UsageError("The processes differ in their config or data. Give all the same.")
        self._seeds, self._saves_weights = config.seeds, config.save_weights
        storage.connect(self.path)
        self._load_results()

    @contextlib.contextmanager
    def claim(self, revision: str | None = None) -> Iterator[None]:
        """Makes and locks the folder. `revision` is the encoder's commit, if it is from the Hub."""
        if hosts.differ(revision):
            raise UsageError("The processes differ in the encoder's revision. Give all the same.")
        self._settings[_REVISION] = revision
        with contextlib.ExitStack() as held:
            hosts.on_leader(lambda: self._lock(held))
            self._load_results()  # Another run may have ended since.
            self._shared = self._find_shared_place()
            yield

    def start_seed(self, seed: int) -> None:
        """Removes what an unfinished attempt wrote."""

        def clear() -> None:
            folder = self.path / f"seed_{seed}"
            for place in [folder, *storage.children(folder, "fold_")]:
                for name in _FOLD_FILES:
                    storage.remove(place / name)

        hosts.on_leader(clear)

    def write_text(self, name: str, chunks: Iterable[str]) -> None:
        hosts.on_leader(lambda: storage.write_text(self.path / name, chunks))

    def write_lines(self, name: str, records: Iterable[Any]) -> None:
        self.write_text(name, atomic.json_lines(records))

    def write_weights(self, name: str, model: nnx.Module) -> None:
        assert self._shared is not None
        checkpoints.save_weights(model, self._shared / name)

    def finish_seed(self, run: dict[str, Any]) -> None:
        """Marks a seed as done. Call it after writing the seed's other files."""
        self._write(f"seed_{run['seed']}/run.json", {"run": run, "settings": self._settings})
        self.finished[run["seed"]] = run

    def write_results(self, results: Mapping[str, Any]) -> None:
        self._write("results.json", results)

    def save_checkpoint(self, record: dict[str, Any]) -> None:
        if self._shared is not None:
            known = {"format_version": FORMAT_VERSION, "settings": self._settings}
            checkpoints.save(known | record, self._shared / "checkpoints")

    def load_checkpoint(self) -> dict[str, Any] | None:
        """Returns the record of the seeds that were in training, if any of them is unfinished."""
        if not hosts.on_leader((self.path / "checkpoints").exists):
            return None
        if self._shared is None:
            raise self._refusal("checkpoints that not every host can see")
        record = checkpoints.latest(folder := self._shared / "checkpoints")
        if record is None and checkpoints.steps(folder):
            aside = hosts.on_leader(lambda: f"unreadable_{uuid.uuid4().hex[:8]}")
            hosts.on_leader(lambda: str(folder.rename(folder.parent / aside)))
            _log.warning("Its seeds start again. The checkpoints are kept in %s.", aside)
        if record is None or all(seed in self.finished for seed in record["seeds"]):
            return None
        self._check_version(record)
        self._check_settings(record)
        if lost := [seed for seed in record["seeds"] if seed not in self._seeds]:
            raise self._refusal(f"a checkpoint of seeds {lost}, which this run would replace")
        return record

    def remove_checkpoints(self) -> None:
        hosts.on_leader(lambda: storage.remove(self.path / "checkpoints"))

    def _lock(self, held: contextlib.ExitStack) -> None:
        try:
            held.enter_context(storage.lock(self.path))
        except TimeoutError as error:
            raise self._refusal("an experiment that is still running") from error
        except OSError as error:
            raise UsageError(
                f"Cannot write to {self.path} ({first_line(error)}). Choose another --workdir."
            ) from error

    def _find_shared_place(self) -> epath.Path | None:
        """Returns the folder's absolute path, if every host sees process 0's files there."""
        place = storage.absolute(self.path)
        if jax.process_count() == 1 or storage.is_remote(place):
            return place
        token = hosts.on_leader(lambda: f".{uuid.uuid4().hex}")
        self.write_text(token, [])
        (is_hidden,) = hosts.anywhere(not (place / token).exists())
        hosts.on_leader((place / token).unlink)
        if not is_hidden:
            return place
        remedy = "Give a --workdir that they share, such as gs://BUCKET/NAME."
        if self._saves_weights:
            raise UsageError(f"Not every host sees {self.path}, as save_weights needs. {remedy}")
        _log.warning("Warning: not every host sees %s, so no checkpoint is kept. %s", place, remedy)
        return None

    def _load_results(self) -> None:
        runs, self.results = hosts.on_leader(self._read_results)
        self.finished: dict[int, dict[str, Any]] = {run["seed"]: run for run in runs}

    def _read_results(self) -> tuple[list[dict[str, Any]], dict[str, Any]]:
        summary = self.path / "results.json"
        try:
            marks = [folder / "run.json" for folder in storage.children(self.path, "seed_")]
            stored = [self._read(path) for path in marks if path.exists()]
            for each in stored:
                self._check_settings(each)
            runs = [each["run"] for each in stored]
            results = self._read(summary) if summary.exists() else {"runs": []}
            # A summary may be rewritten only with all of its runs in it.
            kept = [run for run in runs if run["seed"] in self._seeds]
            lost = [run["seed"] for run in results["runs"] if run not in kept]
        except UsageError:
            raise
        except (KeyError, TypeError, ValueError) as error:
            raise self._refusal("files that cannot be read as this program's") from error
        if lost:
            raise self._refusal(f"results for seeds {lost}, which this run would replace")
        return runs, results

    def _read(self, path: epath.Path) -> dict[str, Any]:
        self._check_version(stored := json.loads(path.read_bytes()))
        return stored

    def _write(self, name: str, contents: Mapping[str, Any]) -> None:
        self.write_text(name, atomic.json_text({"format_version": FORMAT_VERSION, **contents}))

    def _check_version(self, stored: Mapping[str, Any]) -> None:
        if stored["format_version"] > FORMAT_VERSION:
            raise UsageError(
                f"{self.path} is from a later release. Upgrade, or choose another --workdir."
            )

    def _check_settings(self, stored: Mapping[str, Any]) -> None:
        """Compares every setting that either run has. A user's own field is None if absent."""
        implied = _as_stored(implied_values()) | {f"the files of {field}": 0 for field in _FILES}
        before, now = implied | stored["settings"], implied | self._settings
        if _REVISION not in before.keys() & now.keys():  # Release 0.1 did not record it.
            before[_REVISION] = now[_REVISION] = None
        if differing := [name for name in now | before if before.get(name) != now.get(name)]:
            if "method" in differing:  # Then so do the fields that only one of the methods has.
                shared = stored["settings"].keys() & self._settings.keys()
                differing = [name for name in differing if name in shared]
            earlier = earlier_values(stored["settings"])
            flags = [f"--config.{name}={earlier[name]}" for name in differing if name in earlier]
            remedy = f", or go on as it began with {' '.join(flags)}" if flags else ""
            raise self._refusal(f"an experiment that differs in {', '.join(differing)}", remedy)

    def _refusal(self, contents: str, remedy: str = "") -> UsageError:
        return UsageError(f"{self.path} holds {contents}. Choose another --workdir{remedy}.")


def _as_stored(settings: dict[str, Any]) -> dict[str, Any]:
    """JSON turns tuples into lists."""
    return json.loads(json.dumps(settings))

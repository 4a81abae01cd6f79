"""One sheet being labelled: its labels file, its vectors, and the model that follows both."""

import contextlib
import functools
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from semix_jax.classifier.model.settings import Settings
from semix_jax.data.labels import label_name
from semix_jax.data.tables import Hints
from semix_jax.errors import UsageError
from semix_jax.page import browsing, columns, finish, labels_file, offers, quick_model, sheet_labels
from semix_jax.page.background import Latest
from semix_jax.page.columns import Choice
from semix_jax.page.labels import Labels, Status, Step
from semix_jax.page.labels_file import LabelsFile
from semix_jax.page.quick_model import QuickModel
from semix_jax.page.source import Source
from semix_jax.page.vectors import Vectors


class Figures(NamedTuple):
    model: QuickModel
    counts: dict[str, Any]


class Reading:
    """The sheet as it was read with one choice of columns, and all that follows from that.

    Attributes:
        history: the accuracy at each number of checks so far.
    """

    def __init__(self, source: Source, file: LabelsFile, encoder: str | None, seed: int):
        self.source, self._file, self._seed = source, file, seed
        self.history: dict[int, dict[str, float]] = {}
        self.figures = Latest(self._figures)
        self.model = Latest(self._fit, then=self.figures.refresh)
        self.vectors = Vectors(source, encoder, on_progress=self.model.refresh)
        self.groups = functools.cache(
            lambda count: browsing.groups(source, self.vectors, count, seed)
        )
        self._rest_until = 0.0

    def _fit(self) -> QuickModel | None:
        return quick_model.fit(self.source, self._file.labels, self.vectors, self._seed)

    def _figures(self) -> Figures | None:
        """They take a pass over the whole sheet, so they get at most a third of a core."""
        time.sleep(max(self._rest_until - time.monotonic(), 0))
        if not ((model := self.model.result) and self.vectors.is_complete):
            return None
        start, counts = time.monotonic(), model.count()
        self._rest_until = (now := time.monotonic()) + 2 * (now - start)
        if checked := counts["checked"]:
            earlier = {checks: own for checks, own in self.history.items() if checks < checked}
            self.history = earlier | {checked: counts["accuracy"]}
        return Figures(model, counts)


class Project:
    """Any thread may call it. There is no `reading` while the columns are in doubt."""

    def __init__(self, path: Path, hints: Hints, encoder: str | None = None, seed: int = 0):
        self.path, self.hints, self.encoder, self.seed = path.resolve(), hints, encoder, seed
        self.job: finish.Job | None = None
        self._reading: Reading | None = None
        self._lock, self._open_files = threading.RLock(), contextlib.ExitStack()
        self._revision = 0
        if not (path.is_file() or path.is_dir()):
            raise UsageError(f"{path} is not a file. Check the path.")
        is_new = not (stored := labels_file.path_for(self.path)).exists()
        self.file = LabelsFile(stored)
        try:
            self.choice = Choice.of(hints).over(Choice(*self.file.setting("columns") or ()))
            self._read_unless_in_doubt()
        except BaseException:
            self.close()
            if is_new:
                stored.unlink()
            raise

    @property
    def reading(self) -> Reading:
        if not self._reading:
            raise UsageError("Choose the columns first.")
        return self._reading

    def read(self, choice: Choice) -> None:
        """Reads the sheet, or reads it again."""
        self._adopt(
            Source(self.path, choice.hints(self.hints), self.seed, self._open_files), choice
        )

    def _read_unless_in_doubt(self) -> None:
        hints = self.choice.hints(self.hints)
        try:
            source = Source(self.path, hints, self.seed, self._open_files)
        except UsageError as error:
            # A wrong flag is an error, and no question.
            if self.hints.names or not columns.is_in_doubt(self.path, hints, error):
                raise
        else:
            if not columns.has_rival_labels(source.sheet):
                self._adopt(source, self.choice)

    def _adopt(self, source: Source, choice: Choice) -> None:
        with self._lock:
            if step := sheet_labels.taken_in(source, self.file.labels):
                self.file.commit(step, source.text)
            self.file.keep_setting("columns", choice)
            if self._reading:
                self._reading.vectors.stop()
            self.choice, self._reading = choice, Reading(source, self.file, self.encoder, self.seed)
            self._reading.vectors.start()
            self._revision += 1

    def change(self, edit: Callable[..., Step], *arguments: Any) -> None:
        """Takes a function of `edits`. The change is on the disk when this returns."""
        with self._lock:
            source = self.reading.source
            step = edit(self.file.labels, *arguments)
            self.file.commit(step, lambda text: source.text(text) if text in source.first else None)
            self._changed()

    def undo(self, step: int) -> int | None:
        """Returns the text that was last answered, if the step took that answer back."""
        with self._lock:
            before = self.file.labels
            self.file.undo(step)
            self._changed()
            last = next(reversed(before.answers), 0)
            return last if self.file.labels.answers.get(last) != before.answers.get(last) else None

    def offer(self, only_checks: bool = False, wanted: int | None = None) -> dict[str, Any] | None:
        source, model = self.reading.source, self.reading.model.result
        return offers.next_offer(source, self.file.labels, model, only_checks, wanted)

    def finish(self, suffix: str, preset: str | None) -> None:
        """Starts the job. A preset asks for the full fit."""
        if suffix not in finish.suffixes(self.path):
            raise UsageError(f"The copy cannot be {suffix}. Choose another format.")
        with self._lock:
            if self.job and self.job.state == "running":
                raise UsageError("An export is running. Wait for it, or cancel it.")
            reading = self.reading
            settings = Settings(preset, self.seed, self.encoder) if preset else None
            labels = self.file.labels
            self.job = finish.Job(reading.source, labels, suffix, reading.model.fresh, settings)

    def status(self) -> dict[str, Any]:
        """Returns all that every screen shows. The page asks for it twice a second."""
        with self._lock:
            reading, labels, undoable = self._reading, self.file.labels, self.file.undoable
            named = {"name": self.path.name, "revision": self._revision, "is_read": bool(reading)}
        if not reading:
            return named
        source, vectors = reading.source, reading.vectors
        return named | {
            "file": self.file.path.name,
            "rows": len(source.rows),
            "texts": len(source.first),
            "pairs": source.has_pairs,
            "columns": [{"id": index, "name": name} for index, name in source.columns.items()],
            "has_changed": source.has_changed,
            "formats": finish.suffixes(self.path),
            "undo": undoable and undoable._asdict(),
            "encoding": {
                "done": len(vectors.ready),
                "model": vectors.model,
                "problem": vectors.problem,
            },
            **_of_labels(source, labels),
            **_of_model(reading),
            "job": self.job and _of_job(self.job, labels),
        }

    def close(self) -> None:
        with self._lock:
            if self.job:
                self.job.cancel()
            if self._reading:
                self._reading.vectors.stop()
            self.file.close()
            self._open_files.close()

    def _changed(self) -> None:
        self._revision += 1
        self.reading.model.refresh()


@functools.lru_cache(maxsize=1)
def _of_labels(source: Source, labels: Labels) -> dict[str, Any]:
    here = {s: sum(map(source.first.__contains__, texts)) for s, texts in labels.by_status.items()}
    given = Status.LABELLED, Status.UNCLEAR
    return {
        "several": labels.several,
        "classes": [
            {"id": number, "name": label_name(own.name), "size": labels.sizes[number]}
            for number, own in labels.classes.items()
        ],
        "answered": sum(here[status] for status in given),
        "unclear": here[Status.UNCLEAR],
        "waiting": here[Status.WAITING],
        "absent": sum(len(labels.by_status[status]) - here[status] for status in given),
        "checked": source.checked(labels),
    }


def _of_model(reading: Reading) -> dict[str, Any]:
    model, figures = reading.model.result, reading.figures.result
    estimate = (figures and figures.model.ensemble.estimate()) or {}
    return {
        "model": model and {"labels": model.size},
        "is_learning": reading.model.is_busy,
        "is_counting": reading.figures.is_busy,
        "problem": reading.model.problem or reading.figures.problem,
        "figures": figures
        and {
            "labels": figures.model.size,
            **{key: figures.counts[key] for key in ("checked", "checks_to_halve", "accuracy")},
            "history": [{"checked": checks} | own for checks, own in reading.history.items()],
            "weakest": list(map(label_name, estimate.get("need_examples", ()))),
            "confused": [[*map(label_name, e["classes"])] for e in estimate.get("confused", ())],
        },
    }


def _of_job(job: finish.Job, labels: Labels) -> dict[str, Any]:
    return {
        "state": job.state,
        "is_full": job.is_full,
        "is_stale": job.labels is not labels,
        "message": job.message,
        "share": job.share,
        "workbook": job.workbook and job.workbook.name,
        "folder": job.folder and job.folder.name,
    }

"""The labelled copy of the sheet and the full model, made in the background."""

import itertools
import json
import re
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from semix_jax.classifier.model import storage
from semix_jax.classifier.model.ensemble import Ensemble
from semix_jax.classifier.model.settings import Settings
from semix_jax.data import pool
from semix_jax.data.tables.writing import answer_sheets
from semix_jax.errors import UsageError
from semix_jax.page import quick_model, sheet_labels
from semix_jax.page.background import explained
from semix_jax.page.labels import Labels
from semix_jax.page.quick_model import QuickModel
from semix_jax.page.source import Source
from semix_jax.runtime import atomic

_TEXTS_AT_ONCE = 512
_PROGRESS = re.compile(r"(.+): (\d+) of (\d+) \w+, .* left")


class _Cancelled(Exception):
    pass


class Job:
    """Writes the sheet from the quick model or, given settings, from a full fit.

    Attributes:
        state: `running`, `done`, `failed` or `cancelled`.
        labels: as they were when it began.
        workbook: once it is written.
        folder: likewise.
    """

    def __init__(
        self,
        source: Source,
        labels: Labels,
        suffix: str,
        quick: Callable[[], QuickModel | None],
        settings: Settings | None,
    ):
        self.state, self.labels, self.is_full = "running", labels, settings is not None
        self.message = "Starting"
        self.share: float | None = None
        self.workbook: Path | None = None
        self.folder: Path | None = None
        self._source, self._is_cancelled = source, False
        self._process: subprocess.Popen[str] | None = None
        threading.Thread(target=self._run, args=(suffix, quick, settings), daemon=True).start()

    def cancel(self) -> None:
        self._is_cancelled = True
        if self._process:
            self._process.terminate()

    def _run(
        self, suffix: str, quick: Callable[[], QuickModel | None], settings: Settings | None
    ) -> None:
        try:
            self._check_unchanged()
            if settings:
                self._write(self._fit(settings), suffix)
            elif model := quick():
                self._write(model.ensemble, suffix)
            else:
                raise UsageError("There is no model yet. Label texts of two classes first.")
            self.state = "done"
        except Exception as error:
            if self._is_cancelled:
                self.state = "cancelled"
            else:
                self.message, self.state = explained(error), "failed"

    def _fit(self, settings: Settings) -> Ensemble:
        source, labels = self._source, self.labels
        rows, sheet = quick_model.training_rows(source, labels), source.sheet
        headers = sheet.table.headers_of(sheet.sides)
        if headers and sheet.hints.label:
            headers.append([sheet.hints.label])
        classes = quick_model.named_classes(source, labels)
        settings = settings._replace(classes=classes or None, headers=headers or None)
        open_texts = (source.text(text) for text in source.first if not labels.is_given(text))
        request = {
            "settings": settings,
            "rows": rows,
            "unlabelled": pool.sample(open_texts, rows, settings.seed),
            "out": str(folder := _unused(source.path, "model", "")),
        }
        self._report("Loading the encoders, which are downloaded the first time")
        command, pipe = [sys.executable, "-P", "-m", f"{__package__}.full_fit"], subprocess.PIPE
        with subprocess.Popen(
            command, stdin=pipe, stderr=pipe, encoding="utf-8", errors="replace"
        ) as self._process:
            last = self._follow(self._process, json.dumps(request))
        self.folder = folder if folder.exists() else None
        self._report("Loading the model")
        if status := self._process.returncode:
            killed = "The fit was killed, perhaps for want of memory. Try the fast preset."
            raise UsageError(killed if status < 0 else last.removeprefix("error: "))
        return storage.load(folder)

    def _follow(self, process: subprocess.Popen[str], request: str) -> str:
        """Shows the fit's progress, and returns its last line."""
        assert process.stdin and process.stderr
        if self._is_cancelled:
            process.terminate()
            return ""
        line = ""
        print(request, file=process.stdin, flush=True)
        for line in process.stderr:
            if match := _PROGRESS.match(line):
                self.message, self.share = f"Fitting: {match[1]}", int(match[2]) / int(match[3])
        process.wait()
        return line.strip()

    def _write(self, ensemble: Ensemble, suffix: str) -> None:
        source = self._source

        def answers() -> Iterator[dict[str, Any]]:
            for start in range(0, len(source.rows), _TEXTS_AT_ONCE):
                self._report("Filling in the sheet", start / len(source.rows))
                rows = source.rows[start : start + _TEXTS_AT_ONCE]
                yield from ensemble.answers([row.text for row in rows])
            self._report("Saving the sheet")
            self._check_unchanged()

        self._check_unchanged()
        atomic.check_free(path := _unused(source.path, "labelled", suffix), overwrite=False)
        sheet, changed = sheet_labels.given_back(source, self.labels)
        answer_sheets.write_predictions(path, sheet, answers(), changed, source.order)
        self.workbook = path

    def _report(self, message: str, share: float | None = None) -> None:
        if self._is_cancelled:
            raise _Cancelled
        self.message, self.share = message, share

    def _check_unchanged(self) -> None:
        """A workbook is copied from the disk, where its rows may since have moved."""
        if self._source.has_changed:
            raise UsageError("The sheet has changed since it was read. Read it again first.")


def suffixes(sheet: Path) -> list[str]:
    """Lists the formats that the copy can have, the sheet's own first."""
    own = {".xlsm": [".xlsm"], ".csv": [".csv"]}.get(sheet.suffix.lower(), [])
    return list(dict.fromkeys([*own, ".xlsx", ".csv"]))


def _unused(sheet: Path, word: str, suffix: str) -> Path:
    """Names an output beside the sheet, so that nothing is replaced."""
    endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    paths = (sheet.with_name(f"{sheet.stem}-{word}{ending}{suffix}") for ending in endings)
    return next(path for path in paths if not path.exists())

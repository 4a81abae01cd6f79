"""The SQLite file beside the sheet. It is a log: no step is ever changed or removed.

`docs/page.md` describes the format.
"""

import contextlib
import json
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from semix_jax.data.labels import Text
from semix_jax.errors import UsageError
from semix_jax.page.labels import Answer, Class, Labels, Offered, Status, Step

FORMAT, APPLICATION_ID = 1, int.from_bytes(b"smix")
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE steps (
    step INTEGER PRIMARY KEY, time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, action TEXT NOT NULL,
    several INTEGER NOT NULL, can_undo INTEGER NOT NULL, undone INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE classes (step INTEGER NOT NULL, class INTEGER NOT NULL, name TEXT, in_sheet TEXT);
CREATE TABLE answers (
    step INTEGER NOT NULL, hash INTEGER NOT NULL, text TEXT, status TEXT NOT NULL,
    offered TEXT NOT NULL, classes TEXT NOT NULL, shown TEXT NOT NULL, in_sheet TEXT
);
COMMIT;
"""
_STANDING = "JOIN steps USING (step) WHERE NOT undone ORDER BY step"
_LAST_STEP = "FROM steps WHERE NOT undone ORDER BY step DESC LIMIT 1"


class Undoable(NamedTuple):
    step: int
    action: str


def path_for(sheet: Path) -> Path:
    return sheet.with_name(f"{sheet.name}.labels.sqlite")


class LabelsFile:
    """Only one process can have it open. Its callers take turns.

    Attributes:
        labels: as the file has them.
        undoable: the last step, if it can be undone.
    """

    labels: Labels
    undoable: Undoable | None

    def __init__(self, path: Path):
        self.path = path
        with self._explaining():
            if not path.exists():
                path.touch(mode=0o600)
            self._database = sqlite3.connect(path, timeout=0, check_same_thread=False)
            try:
                self._claim()
                self._load()
            except BaseException:
                self.close()
                raise

    def commit(self, step: Step, text_of: Callable[[int], Text | None]) -> None:
        """Returns once the step is on the disk."""
        after = self.labels.after(step)
        with self._explaining(), self._database as database:
            number = database.execute(
                "INSERT INTO steps (action, several, can_undo) VALUES (?, ?, ?)",
                (step.action, after.several, step.can_undo),
            ).lastrowid
            database.executemany(
                "INSERT INTO classes VALUES (?, ?, ?, ?)",
                (
                    (number, key, *(map(_json, own) if own else (None, None)))
                    for key, own in step.classes.items()
                ),
            )
            database.executemany(
                "INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    (number, key, _json(text_of(key)), *_columns(own))
                    for key, own in step.answers.items()
                ),
            )
        self.labels = after
        self.undoable = Undoable(number, step.action) if number and step.can_undo else None

    def undo(self, step: int) -> None:
        if not self.undoable or self.undoable.step != step:
            raise UsageError("Another tab has made a change since. Look at it, and undo again.")
        with self._explaining(), self._database as database:
            database.execute("UPDATE steps SET undone = 1 WHERE step = ?", (step,))
        self._load()

    def setting(self, name: str) -> Any:
        found = self._database.execute("SELECT value FROM settings WHERE name = ?", (name,))
        return next((json.loads(value) for (value,) in found), None)

    def keep_setting(self, name: str, value: Any) -> None:
        with self._explaining(), self._database as database:
            database.execute("REPLACE INTO settings VALUES (?, ?)", (name, _json(value)))

    def close(self) -> None:
        self._database.close()

    def _claim(self) -> None:
        """The lock lasts as long as the process, so a kill leaves none behind."""
        database = self._database
        database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
        database.execute("PRAGMA synchronous = FULL")
        tables, owner, version = database.execute(
            "SELECT (SELECT count(*) FROM sqlite_master), application_id, user_version "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if not tables:
            database.executescript(_SCHEMA)
        elif owner != APPLICATION_ID:
            raise UsageError(f"{self.path} is not a file of labels. Move it, and start again.")
        elif version > FORMAT:
            raise UsageError(f"{self.path} is from a later release. Upgrade semix-jax.")

    def _load(self) -> None:
        select, classes, answers = self._database.execute, {}, dict[int, Answer]()
        for key, name, in_sheet in select(f"SELECT class, name, in_sheet FROM classes {_STANDING}"):
            classes[key] = Class(json.loads(name), tuple(json.loads(in_sheet))) if name else None
        for key, status, offered, own, shown, in_sheet in select(
            f"SELECT hash, status, offered, classes, shown, in_sheet FROM answers {_STANDING}"
        ):
            lists = tuple(json.loads(own)), tuple(json.loads(shown))
            answers.pop(key, None)
            answers[key] = Answer(Status(status), Offered(offered), *lists, in_sheet)
        last = select(f"SELECT step, action, several, can_undo {_LAST_STEP}").fetchone()
        step, action, several, can_undo = last or (0, "", False, False)
        (highest,) = select("SELECT coalesce(max(class), 0) FROM classes").fetchone()
        standing = {key: own for key, own in sorted(classes.items()) if own}
        self.labels = Labels(standing, answers, bool(several), highest + 1)
        self.undoable = Undoable(step, action) if can_undo else None

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OSError) as error:
            code = getattr(error, "sqlite_errorname", "")
            if code.startswith("SQLITE_BUSY"):
                problem = "is open in another `semix label`. Use its page, or stop it first"
            elif code.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
                problem = "is damaged. Restore a copy of it, or move it to start afresh"
            else:
                problem = f"cannot be written ({error}). Check the folder's permissions and space"
            raise UsageError(f"{self.path} {problem}.") from error


def _columns(answer: Answer) -> tuple[Any, ...]:
    status, offered, classes, shown, in_sheet = answer
    return status.value, offered.value, _json(classes), _json(shown), in_sheet


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)

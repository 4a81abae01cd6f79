import contextlib
import random
import shutil
import sqlite3
from pathlib import Path

import pytest

from semix_jax.errors import UsageError
from semix_jax.page import edits
from semix_jax.page.labels import Offered, Status
from semix_jax.page.labels_file import LabelsFile
from tests.support.labelling import key, labels_in

pytestmark = pytest.mark.usefixtures("no_encoder")


def state(labels):
    return list(labels.classes.items()), list(labels.answers.items()), labels.several


def random_step(labels, rng):
    def name():
        return rng.choice("abcdef")

    def number():
        return rng.choice([*labels.classes, 99])

    texts, status = rng.sample(range(-5, 5), 2), rng.choice([*Status][:3])
    edit, *arguments = rng.choice(
        [
            *[(edits.answer, texts, status, Offered.PICK, [name(), name()][rng.randrange(2) :])]
            * 6,
            (edits.rename, number(), name()),
            (edits.merge, number(), number()),
            (edits.delete, number()),
            (edits.split, number(), [name(), name()]),
            (edits.allow_several, rng.random() < 0.5),
        ]
    )
    return edit(labels, *arguments)


def test_any_steps_come_back_from_the_disk_and_undo_in_turn(tmp_path):
    rng, file = random.Random(0), LabelsFile(tmp_path / "labels")
    states = [state(file.labels)]
    while len(states) < 60:
        with contextlib.suppress(UsageError):
            file.commit(random_step(file.labels, rng), lambda text: ("text",))
            states.append(state(file.labels))
    file.close()
    with contextlib.closing(LabelsFile(file.path)) as file:
        for expected in reversed(states[1:]):
            assert state(file.labels) == expected
            file.undo(file.undoable.step)
        assert state(file.labels) == states[0] and not file.undoable


def test_a_tab_cannot_undo_a_step_that_it_has_not_seen(tickets, open_project):
    project = open_project(tickets)
    for name in "ab":
        project.change(edits.create, name)
    with pytest.raises(UsageError, match="Another tab"):
        project.undo(project.file.undoable.step - 1)


def test_a_step_that_cannot_be_written_is_not_shown(tickets, open_project):
    project = open_project(tickets)
    project.file._database.execute("PRAGMA query_only = ON")
    with pytest.raises(UsageError, match="cannot be written"):
        project.change(edits.create, "a")
    assert project.status()["classes"] == [] and project.status()["undo"] is None


def test_a_second_start_is_refused_and_harms_nothing(tickets, open_project):
    first = open_project(tickets)
    with pytest.raises(UsageError, match="open in another"):
        open_project(tickets)
    first.change(edits.create, "a")
    first.close()
    assert open_project(tickets).status()["classes"] == [{"id": 1, "name": "a", "size": 0}]
    assert first.file.path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "script, message",
    [
        ("PRAGMA user_version = 2", "later release"),
        ("PRAGMA application_id = 7", "not a file of labels"),
        (None, "damaged"),
    ],
)
def test_a_file_that_is_not_understood_is_left_alone(tickets, open_project, script, message):
    (project := open_project(tickets)).close()
    if script:
        with contextlib.closing(sqlite3.connect(project.file.path)) as database:
            database.execute(script)
    else:
        project.file.path.write_text("notes " * 100)
    before = project.file.path.read_bytes()
    with pytest.raises(UsageError, match=message):
        open_project(tickets)
    assert project.file.path.read_bytes() == before


def test_format_1_opens_with_its_columns_labels_checks_and_undo(tmp_path, open_project):
    shutil.copytree(Path(__file__).with_name("format_1"), tmp_path, dirs_exist_ok=True)
    project = open_project(tmp_path / "notes.csv")
    assert labels_in(project) == {
        "charged twice": "payments",
        "parcel is late": "delivery",
        "hello": "cannot tell",
        "wrong invoice": "payments",
    }
    answers, source = project.file.labels.answers, project.reading.source
    assert answers[key("charged twice")].offered == Offered.SHEET
    assert answers[key("wrong invoice")].offered == Offered.PICK
    assert answers[key("box was open")].status == Status.SKIPPED
    assert source.order.tolist() == [1, 3, 6, 7, 5, 4, 2]
    assert project.status()["checked"] == 1
    project.undo(project.file.undoable.step)
    assert labels_in(project)["charged twice"] == "billing"

"""From the person's sheet to the page, and back."""

import csv
import json

import openpyxl
import pytest

from semix_jax.cli import semix
from semix_jax.data import tables
from semix_jax.data.tables.writing import writer
from semix_jax.errors import UsageError
from semix_jax.page import columns, edits, source
from semix_jax.page.columns import Choice
from semix_jax.page.labels import Status
from tests.support import labelling
from tests.support.labelling import TRUTH, answer_checks, finished, label, labels_in

TEXTS = list(TRUTH)


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def checks_of(project):
    sheet = project.reading.source
    return [sheet.rows[at].text for at in sheet.drawn[: sheet.checked(project.file.labels)]]


def test_labels_and_checks_outlast_sorting_and_new_rows(tickets, open_project, no_encoder):
    answer_checks(project := open_project(tickets), 20)
    labels, checks = labels_in(project), checks_of(project)
    new = [f"new ticket {number}" for number in range(30)]
    writer.write(tickets, ["Message"], ([text] for text in sorted([*TEXTS, *new])))
    assert project.status()["has_changed"]
    project.read(project.choice)
    assert labels_in(project) == labels and not project.status()["has_changed"]

    # New rows take places among the old. The later checks count again once those have labels.
    assert len(checks_of(project)) < 20
    while (text := project.offer(only_checks=True)["text"][0]) in new:
        label(project, text, "billing")
    assert [own for own in checks_of(project) if own[0] not in new] == checks


def test_the_label_of_a_text_that_left_the_sheet_is_kept(tickets, open_project, no_encoder):
    label(project := open_project(tickets), TEXTS[0], "a")
    writer.write(tickets, ["Message"], [[TEXTS[1]]])
    project.read(project.choice)
    assert (project.status()["answered"], project.status()["absent"]) == (0, 1)
    labelling.write_tickets(tickets)
    project.read(project.choice)
    assert labels_in(project) == {TEXTS[0]: "a"}


def test_the_later_of_sheet_and_page_wins(tmp_path, open_project, no_encoder):
    path = tmp_path / "a.csv"
    writer.write(path, ["text", "label"], [["p", "a"], ["q", "a"], ["r", "b"], ["s", "c"]])
    label(project := open_project(path), "p", "b")
    project.change(edits.rename, 1, "z")
    project.close()
    writer.write(path, ["text", "label"], zip("pqrst", ["a", "a", "a", "", "A"], strict=True))
    project = open_project(path)
    assert labels_in(project) == {"p": "b", "q": "z", "r": "z", "t": "z"}
    assert [own["name"] for own in project.status()["classes"]] == ["z", "b"]


@pytest.mark.parametrize("suffix", [".xlsx", ".csv"])
def test_the_copy_carries_labels_and_checks_to_fit(tmp_path, open_project, suffix):
    path = labelling.write_tickets(tmp_path / f"tickets{suffix}", labelled=10)
    before, project = path.read_bytes(), open_project(path)
    project.change(edits.rename, project.file.labels.named("billing"), "=payments")
    answer_checks(project, 12)
    label(project, project.offer(only_checks=True)["text"][0], status=Status.UNCLEAR)
    label(project, project.reading.source.rows[project.reading.source.drawn[-1]].text[0], "late")
    copy = finished(project, suffix)

    found = tables.read(copy, tables.Hints())
    assert found.columns == ["Message", "Category"]
    assert {row.text[0]: row.label for row in found.rows} == labels_in(project)
    assert {row.text for row in found.rows if row.is_check} == set(checks_of(project))
    assert {row.text for row in found.rows if row.is_picked} - {*checks_of(project)}
    assert path.read_bytes() == before
    assert finished(project, suffix).name == f"tickets-labelled-2{suffix}"

    again = open_project(copy)
    assert labels_in(again) == labels_in(project) and checks_of(again) == checks_of(project)
    assert again.status()["unclear"] == 1
    assert [name for name, _ in again.offer()["cells"]] == ["Ticket", "Date"]  # No prediction.


def test_repeats_share_an_answer_and_the_sheets_conflicts_stand(tmp_path, open_project):
    rows = [["late", "a"], ["late", "b"], ["LATE", ""], ["card", ""], ["card", ""], ["", ""]]
    writer.write(path := tmp_path / "a.csv", ["text", "label", "n"], ([*r, 1] for r in rows))
    label(project := open_project(path), "card", "b")
    project.change(edits.rename, 2, "z")
    assert [row["final_label"] for row in rows_of(finished(project))] == [*"azazz", ""]


def test_a_column_for_each_class_gains_a_label_column(tmp_path, open_project):
    marks = [[1, 0], [0, 1], [1, 1], [None, None], [None, None], [None, None]]
    rows = ([text, *own] for text, own in zip(TEXTS, marks, strict=False))
    writer.write(path := tmp_path / "a.csv", ["text", "late", "lost"], rows)
    project = open_project(path)
    label(project, TEXTS[3], "new", "late")
    label(project, TEXTS[4])
    found = tables.read(finished(project), tables.Hints())
    assert found.columns[-1] == "correct_label"
    expected = [("late",), ("lost",), ("late", "lost"), ("new", "late"), ()]
    assert [row.label for row in found.rows] == expected


def test_pairs_and_numbers_as_labels(tmp_path, open_project):
    rows = [
        {"premise": first, "hypothesis": second, "label": at % 2 if at < 8 else None}
        for at, (first, second) in enumerate(zip(TEXTS[:12], TEXTS[12:], strict=False))
    ]
    (path := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    project = open_project(path)
    assert len(project.offer()["text"]) == 2
    found = tables.read(finished(project, ".xlsx"), tables.Hints())
    assert [(row.text[1], str(row.label)) for row in found.rows] == [
        (row["hypothesis"], str(row["label"])) for row in rows[:8]
    ]


def test_no_copy_is_made_of_a_sheet_whose_rows_may_have_moved(tmp_path, open_project):
    project = open_project(path := labelling.write_tickets(tmp_path / "a.xlsx", labelled=10))
    labelling.write_tickets(path, labelled=11)
    with pytest.raises(AssertionError, match="The sheet has changed"):
        finished(project, ".xlsx")
    assert not list(tmp_path.glob("*labelled*"))


@pytest.mark.parametrize(
    "header", [["Subject line", "What happened", "Team"], ["text", "category", "intent"]]
)
def test_columns_in_doubt_are_asked_for_once(tmp_path, open_project, no_encoder, header):
    writer.write(path := tmp_path / "a.csv", header, [[TEXTS[0], TEXTS[1], "a"]])
    project = open_project(path)
    assert not project.status()["is_read"]
    question = columns.question(path, tables.Hints())
    assert [own["name"] for own in question["columns"]] == header
    project.read(Choice(text=(header[0],), label=header[2]))
    project.close()
    assert labels_in(open_project(path)) == {TEXTS[0]: "a"}


def test_a_workbook_of_two_tables_is_asked_about(tmp_path, open_project, no_encoder):
    book = openpyxl.Workbook()
    for sheet, text in [(book.active, "one"), (book.create_sheet("May"), "two")]:
        sheet.append(["text"])
        sheet.append([text])
    book.save(path := tmp_path / "a.xlsx")
    project = open_project(path)
    assert columns.question(path, tables.Hints())["sheets"] == ["Sheet", "May"]
    project.read(Choice("May", ("text",)))
    assert project.offer()["text"] == ("two",)


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["missing.csv"], "is not a file"),
        (["tickets.csv", "--text_column=Nope"], "no columns are called 'Nope'"),
        (["tickets.csv", "--port=70000"], "another --port"),
        (["tickets.csv"], "has 60 rows, and the page's limit is 59"),
    ],
)
def test_the_command_refuses_and_leaves_nothing(tickets, monkeypatch, arguments, message):
    monkeypatch.chdir(tickets.parent)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # These two would outlast the test.
    monkeypatch.setattr("threadpoolctl.threadpool_limits", lambda threads: None)
    monkeypatch.setattr(source, "MAX_ROWS", 59)
    with pytest.raises(SystemExit, match=message):
        semix.main(["label", "--no_browser", *arguments])
    assert list(tickets.parent.iterdir()) == [tickets]


def test_a_folder_that_cannot_hold_the_labels_is_named(tickets, open_project):
    tickets.with_name("tickets.csv.labels.sqlite").mkdir()
    with pytest.raises(UsageError, match="cannot be written"):
        open_project(tickets)

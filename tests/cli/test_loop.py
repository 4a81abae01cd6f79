"""Fill a workbook, correct it and fit again, twice, through the command line."""

import datetime
import json

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font

from semix_jax.classifier import fit
from semix_jax.classifier.presets import PRESETS
from semix_jax.classifier.views.view import View
from semix_jax.cli import semix

pytestmark = pytest.mark.usefixtures("one_device")
TOPICS = {"=billing": "invoice charged card", "007": "parcel courier tracking"}
ENDS = ("my", "is", "it", "the", "and", "login")
HEADER = ["Id", "Opened", "Ticket", "Reply", "Team", "Length"]


def write_tickets(path):
    """Rows 3 to 8 have a team, and rows 9 to 14 have none. A flag must name both columns."""
    book = openpyxl.Workbook()
    book.active.append(["Ask the desk before you change this"])
    sheet = book.create_sheet("Tickets")
    sheet.append(["March"])
    sheet.append(HEADER)
    tickets = [(f"{words} {end}", team) for end in ENDS for team, words in TOPICS.items()]
    for row, (text, team) in enumerate(tickets, 3):
        day = datetime.datetime(2026, 3, row)
        sheet.append([row, day, text, "we will look into it", None, f"=LEN(C{row})"])
        sheet.cell(row, 1).number_format = "000"
        if row < 9:
            type_in(sheet.cell(row, 5), team)
    for cell in sheet[2]:
        cell.font = Font(bold=True)
    sheet.auto_filter.ref, sheet.freeze_panes = "A2:F14", "A3"
    sheet.column_dimensions["C"].width = 50
    (chart := BarChart()).add_data(Reference(sheet, 1, 3, 1, 14))
    book.active.add_chart(chart)
    book.save(path)


def type_in(cell, text):
    cell.value, cell.data_type = text, "s"


def label(path, title, row, column, team):
    book = openpyxl.load_workbook(path)
    type_in(book[title].cell(row, column), team)
    book.save(path)


def users_part(path):
    book = openpyxl.load_workbook(path)
    return [
        (
            (
                sheet.title,
                sheet.freeze_panes,
                sheet.column_dimensions["C"].width,
                len(sheet._charts),
            ),
            [
                (cell.value, cell.data_type, cell.number_format, cell.font.b)
                for row in sheet.iter_rows(max_col=len(HEADER))
                for cell in row
            ],
        )
        for sheet in book
    ]


def test_twice_round_the_loop(tmp_path, monkeypatch, capsys, tiny_bert):
    monkeypatch.chdir(tmp_path)
    frozen = (View("any"),)  # Fine-tuning would take most of the time.
    monkeypatch.setitem(PRESETS, "fast", PRESETS["fast"]._replace(singles=frozen))
    given, really_fit = [], fit.fit
    monkeypatch.setattr(
        fit, "fit", lambda rows, *rest: really_fit(given.append(rows) or rows, *rest)
    )

    def run(command):
        semix.main(command.split())
        return capsys.readouterr().out

    def go_round(files, out):
        flags = f"--text_column Ticket --label_column Team --preset fast --encoder {tiny_bert}"
        run(f"fit {' '.join(files)} {flags} --out model --overwrite")
        run(f"predict model {files[0]} --out {out}")
        assert users_part(out) == users_part(files[0])
        return openpyxl.load_workbook(out)["Tickets"]

    write_tickets("tickets.xlsx")
    sheet = go_round(["tickets.xlsx"], "first.xlsx")
    added = ["predicted_label", "final_label", "check_order", "confidence", "probability_007"]
    added += ["probability_=billing", "novelty", "semix_record"]
    assert [(cell.value, cell.font.b) for cell in sheet[2]] == [(n, True) for n in HEADER + added]
    assert [(cell.value, cell.data_type) for cell in sheet["G"][2:4]] == [(t, "s") for t in TOPICS]
    assert sheet.auto_filter.ref == "A2:N14"

    label("first.xlsx", "Tickets", 13, 5, "007")
    run("suggest model first.xlsx --count 9 --out next.xlsx")
    suggested = openpyxl.load_workbook("next.xlsx").active
    assert [cell.value for cell in suggested[1]] == [
        "row",
        *HEADER,
        "suggested",
        "confidence",
        "semix_record",
    ]
    numbers = [cell.value for cell in suggested["A"][1:]]
    assert sorted(numbers) == [9, 10, 11, 12, 14]
    label("next.xlsx", suggested.title, 2 + numbers.index(9), 6, "=billing")

    sheet = go_round(["first.xlsx", "next.xlsx"], "second.xlsx")
    assert [row.is_picked or row.is_check for row in given[-1][6:]] == [True] * 2
    assert not any(row.is_picked for row in given[-1][:6])  # They came before any prediction.
    assert [cell.value for cell in sheet[2]] == [*HEADER, *added]
    assert sheet["M13"].value < 1e-4  # It is a training row now.
    assert json.loads(run("evaluate model second.xlsx --json"))["rows"] == 7

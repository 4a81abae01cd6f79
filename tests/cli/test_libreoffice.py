"""Sheets that a real spreadsheet has saved."""

import datetime
import subprocess
from pathlib import Path

import openpyxl
import pytest
from openpyxl.worksheet.table import Table

from semix_jax.classifier.model import storage
from semix_jax.cli import semix
from semix_jax.data import tables
from tests.support import sheets

pytestmark = pytest.mark.full


@pytest.fixture
def resaved(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    profile = (tmp_path_factory.getbasetemp() / "libreoffice").as_uri()

    def resaved(name, suffix):
        command = ["soffice", f"-env:UserInstallation={profile}", "--headless"]
        subprocess.run(
            [*command, "--convert-to", suffix, "--outdir", "saved", name], check=True, timeout=120
        )
        return Path("saved", name).with_suffix(f".{suffix}")

    return resaved


@pytest.fixture
def predict(monkeypatch):
    def predict(source, out, classes):
        model = sheets.stand_in(lambda *_: classes[0], classes)
        monkeypatch.setattr(storage, "load", lambda _: model)
        semix.main(["predict", "model", str(source), "--out", out])

    return predict


def labels(path):
    return {row.text[0]: row.label for row in tables.read(Path(path), tables.Hints()).rows}


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "xls", "csv"])
def test_between_two_rounds(resaved, predict, suffix):
    book = openpyxl.Workbook()
    for row in [["text", "size"], *([f"text {n}", f"=LEN(A{n})"] for n in range(2, 7))]:
        book.active.append(row)
    book.active.add_table(Table(displayName="Tickets", ref="A1:B6"))
    book.active["D3"] = "ask the desk about this"
    book.save("a.xlsx")
    predict("a.xlsx", "b.xlsx", ["007", "+1", "gone"])

    sheet = (book := openpyxl.load_workbook("b.xlsx")).active
    column = {cell.value: cell.column for cell in sheet[1]}
    first = next(n for n in range(2, 7) if sheet.cell(n, column["check_order"]).value == 1)
    other = 2 + (first - 1) % 5
    sheet.cell(first, column["label"]).value = "007"
    sheet.cell(other, column["predicted_label"]).value = "+1"
    book.save("b.xlsx")
    typed = {f"text {first}": "007", f"text {other}": "+1"}
    saved = resaved("b.xlsx", suffix)
    assert labels(saved) == typed

    predict(saved, "c.xlsx", ["+1", "007"])
    saved = resaved("c.xlsx", "xlsx")
    assert labels(saved) == typed
    rows = tables.read(saved, tables.Hints()).rows
    assert next(row for row in rows if row.number == first).is_check
    sheet = openpyxl.load_workbook(saved).active
    assert {cell.value for cell in sheet[1][:13]} == column.keys() - {"probability_gone"}
    assert sheet["D3"].value == "ask the desk about this"
    if suffix == "xlsx":
        assert (sheet["B2"].value, sheet.tables["Tickets"].ref) == ("=LEN(A2)", "A1:M6")


@pytest.mark.parametrize("suffix", ["ods", "xls"])
def test_other_workbooks(resaved, suffix):
    book = openpyxl.Workbook()
    rows = [["t", 1], ["u"], ["v", "=1+1.5"], ["w"], [datetime.date(2026, 3, 1), "a"]]
    for row in [["March"], [], ["text", "label"], *rows]:
        book.active.append([None, *row])
    book.active.merge_cells("C4:C5")
    hidden = book.create_sheet("Old")
    hidden.append(["text", "label"])
    hidden.sheet_state = "hidden"
    book.save("a.xlsx")
    assert labels(resaved("a.xlsx", suffix)) == {"t": "1", "u": "1", "v": "2.5", "2026-03-01": "a"}

import re
import zipfile

import openpyxl
import pytest
from openpyxl.worksheet.table import Table

from semix_jax.data import tables
from semix_jax.data.tables import reader, workbook_copy

SHEET = "xl/worksheets/sheet1.xml"
ADDITION = workbook_copy.Addition(header_row=1, width=2, names=["guess"])


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture
def copy(tmp_path):
    """Saves a workbook, edits its sheet as another program might, and fills in a copy."""

    def copy(values, edit=lambda xml: xml, prepare=lambda sheet: None):
        book = openpyxl.Workbook()
        for row in (["text", "label"], ["a", "=1+1"], ["b", "y"]):
            book.active.append(row)
        prepare(book.active)
        book.save(source := tmp_path / "a.xlsx")
        saved = parts(source)
        saved |= {SHEET: edit(saved[SHEET].decode()), "xl/unknown.bin": b"\0\1"}
        with zipfile.ZipFile(source, "w") as archive:
            for name, content in saved.items():
                archive.writestr(name, content)
        workbook_copy.write(tmp_path / "b.xlsx", (source, "Sheet"), ADDITION, values.items())
        return tmp_path / "b.xlsx"

    return copy


def test_what_openpyxl_would_drop_is_kept(copy, tmp_path):
    declared = 'xmlns:mc="urn:mc" xmlns:unused="urn:unused" mc:Ignorable="unused"'

    def edit(xml):
        xml = re.sub("<v ?/>|<v></v>", "<v>2</v>", xml)
        return xml.replace("<worksheet ", f"<worksheet {declared} ")

    after = parts(path := copy({2: {1: "lost", 2: "x"}}, edit))
    before = parts(tmp_path / "a.xlsx")
    assert {name for name in before if before[name] != after[name]} <= {SHEET, "xl/workbook.xml"}
    assert declared.encode() in after[SHEET]
    assert openpyxl.load_workbook(path).active["B2"].value == "=1+1"
    assert tables.read(path, tables.Hints()).rows[0].label == "2"


@pytest.mark.parametrize(
    "edit",
    [
        lambda xml: re.sub(' r="\\w+"', "", xml),
        lambda xml: re.sub("<(/?)(?=\\w)", "<\\1x:", xml).replace("xmlns=", "xmlns:x="),
        lambda xml: xml.replace("<row", "\r\n <row").replace("</row>", '<c r="F9"/></row>'),
    ],
)
def test_other_programs_sheets(copy, edit):
    path = copy({2: {2: "=a\x07<"}, 3: {2: True}}, edit)
    table = reader.open_table(path, tables.Hints(), ".xlsx")
    assert [cells[2] for _, cells in table.rows()] == ["=a\x07<", "TRUE"]
    assert openpyxl.load_workbook(path).active["C2"].data_type == "s"


def test_a_table_gains_the_columns_so_that_sorting_moves_them(copy):
    path = copy({}, prepare=lambda sheet: sheet.add_table(Table(displayName="T", ref="A1:B3")))
    table = openpyxl.load_workbook(path).active.tables["T"]
    assert (table.ref, table.autoFilter.ref) == ("A1:C3", "A1:C3")
    assert table.column_names == ["text", "label", "guess"]


def test_a_repeated_header_is_still_skipped(copy):
    def prepare(sheet):
        sheet["B2"] = "x"
        sheet.append(["text", "label"])

    assert len(tables.read(copy({}, prepare=prepare), tables.Hints()).rows) == 2

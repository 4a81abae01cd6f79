import re
import zipfile

import openpyxl
import pytest
from openpyxl.worksheet.table import Table

from semix_jax.data import tables
from semix_jax.data.tables import reader
from semix_jax.data.tables.writing import workbook_copy

SHEET = "xl/worksheets/sheet1.xml"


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
        table = reader.open_table(source, tables.Hints(), ".xlsx")
        headers = {len(table.header): "guess"}
        workbook_copy.Copy(tmp_path / "b.xlsx", table, 0, headers).write(values.items())
        return tmp_path / "b.xlsx"

    return copy


def test_what_openpyxl_would_drop_is_kept(copy, tmp_path):
    declared = 'xmlns:mc="urn:mc" xmlns:unused="urn:unused" mc:Ignorable="unused"'

    def edit(xml):
        xml = re.sub("<v ?/>|<v></v>", "<v>2</v>", xml)
        return xml.replace("<worksheet ", f"<worksheet {declared} ")

    after = parts(path := copy({2: {2: "x"}}, edit))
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


def test_a_table_grows_past_a_note_beside_it(copy):
    def prepare(sheet):
        sheet.add_table(Table(displayName="T", ref="A1:B3"))
        sheet["D3"] = "ask the desk"

    sheet = openpyxl.load_workbook(copy({}, prepare=prepare)).active
    header = ["text", "label", "Column1", "Column2", "guess"]
    assert [cell.value for cell in sheet[1]] == sheet.tables["T"].column_names == header
    assert (sheet.tables["T"].ref, sheet["D3"].value) == ("A1:E3", "ask the desk")


def test_a_filter_grows_past_a_note_beside_it(copy):
    def prepare(sheet):
        sheet.auto_filter.ref, sheet["D1"] = "A1:B3", "draft"

    sheet = openpyxl.load_workbook(copy({}, prepare=prepare)).active
    assert (sheet.auto_filter.ref, sheet["C1"].value) == ("A1:E3", "Column1")


def test_a_table_cannot_grow_over_another(copy):
    def prepare(sheet):
        sheet["D1"], sheet["D2"] = "teams", "x"
        sheet.add_table(Table(displayName="T", ref="A1:B3"))
        sheet.add_table(Table(displayName="U", ref="D1:D2"))

    with pytest.raises(workbook_copy.Impossible, match="another table"):
        copy({}, prepare=prepare)


def test_new_columns_are_not_hidden(copy):
    path = copy({}, prepare=lambda sheet: sheet.column_dimensions.group("B", "XFD", hidden=True))
    spans = openpyxl.load_workbook(path).active.column_dimensions.values()
    assert [(s.min, s.max, s.hidden) for s in spans] == [
        (2, 2, True),
        (3, 3, False),
        (4, 16384, True),
    ]


def test_new_columns_stand_clear_of_merged_cells(copy):
    sheet = openpyxl.load_workbook(
        copy({}, prepare=lambda sheet: sheet.merge_cells("B3:D3"))
    ).active
    assert sheet["E1"].value == "guess"

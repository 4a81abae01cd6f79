"""Where the table is: below headers of several rows, and above totals."""

import csv
import zipfile

import openpyxl
import pytest
from openpyxl.worksheet.table import Table

from semix_jax.data import tables
from semix_jax.errors import UsageError

LATE, LOST = "my parcel is late", "it is lost again"


def saved(path, rows, prepare=lambda sheet: None):
    if path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
        return path
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    prepare(book.active)
    book.save(path)
    return path


def read(path):
    found = tables.read(path, tables.Hints(), is_required=False)
    return [(row.number, *row.text, row.label) for row in found.rows], found.unlabelled


IDS = ['{"ImportId":"progress"}', '{"ImportId":"QID2_TEXT"}', "x"]
SURVEYS = [
    [["Progress", "Q2", "Category"], ["Progress", "What went wrong?", "Your code"], IDS],
    [["ResponseId", "Q2", "Category"], ["Response ID", "What went wrong?", "Category"]],
    [["ResponseId", "Q2", ""], ["Response ID", "What went wrong?", "Category"]],
    [["Respondent ID", "Was war falsch?", "Category"], ["", "Offene Antwort", ""]],
    [["Start", "What went wrong?", "Category"], ["", "Open-Ended Response", "x"]],
]


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
@pytest.mark.parametrize("header", SURVEYS)
def test_a_surveys_header_has_several_rows(tmp_path, name, header):
    rows = [*header, ["7", LATE, "a"], ["8", LOST, ""]]
    assert read(saved(tmp_path / name, rows)) == ([(len(header) + 1, LATE, "a")], [(LOST,)])
    assert read(saved(tmp_path / name, [row[:2] for row in rows])) == ([], [(LATE,), (LOST,)])


STATEMENT = [
    ["Date", "text", "Amount", "label"],
    ["2/4/26", LATE, "1", "a"],
    ["3/4/26", LOST, "2", ""],
]


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
@pytest.mark.parametrize(
    "footer",
    [
        [[], ["Closing balance", "661.70"]],
        [[""] * 4, ["Endsaldo", "661,70", "", ""], ["Erstellt am 4. April", "", "", ""]],
        [[], ["661.70", "Closing balance", "", "x"]],
        [["", "Total", "$3.00", "2"]],
        [["", "Grand total:", "3", ""], [], ["End of statement"]],
    ],
)
def test_a_footer_is_no_row(tmp_path, name, footer):
    path = saved(tmp_path / name, [*STATEMENT, *footer])
    assert read(path) == ([(2, LATE, "a")], [(LOST,)])
    assert f"row {len(STATEMENT) + len(footer)}" in tables.read(path, tables.Hints()).left_out


@pytest.mark.parametrize(
    "last", [[["Total", "1"]], [[], ["Total rubbish", "1"]], [[], ["Count", "1"]]]
)
def test_a_text_may_be_like_a_total(tmp_path, last):
    rows, _ = read(saved(tmp_path / "a.csv", [["text", "label"], [LATE, "0"], *last]))
    assert list(rows[-1][1:]) == last[-1]


@pytest.mark.parametrize("content", ["text,label,\na,x\nb,y", "text,label\na,x,\nb,y,"])
def test_a_separator_at_the_end_adds_no_column(tmp_path, content):
    (path := tmp_path / "a.csv").write_text(content)
    assert read(path) == ([(2, "a", "x"), (3, "b", "y")], [])
    path.write_text("text,label\na,x\nso late, again,")
    with pytest.raises(UsageError, match="row 3 has 3 cell"):
        read(path)


def test_a_declared_total_row_is_no_row(tmp_path):
    def prepare(sheet):
        sheet.add_table(Table(displayName="T", ref="A1:B3", totalsRowCount=1))

    path = saved(tmp_path / "a.xlsx", [["text", "label"], [LATE, "a"], ["All of it", "b"]], prepare)
    assert read(path) == ([(2, LATE, "a")], [])


def test_a_merged_label_counts_in_each_of_its_rows(tmp_path):
    rows = [["text", "label"], ["t", "a"], ["u"], ["v"]]
    path = saved(tmp_path / "a.xlsx", rows, lambda sheet: sheet.merge_cells("B2:B3"))
    assert read(path) == ([(2, "t", "a"), (3, "u", "a")], [("v",)])


def test_a_stray_cell_does_not_widen_the_table(tmp_path):
    path = saved(tmp_path / "a.xlsx", STATEMENT, lambda sheet: sheet.cell(2**20, 2**14, "oops"))
    found = tables.read(path, tables.Hints())
    assert (len(found.rows), found.left_out[0]) == (1, "cell XFD1048576")


def test_strict_open_xml(tmp_path):
    with (
        zipfile.ZipFile(saved(tmp_path / "a.xlsx", STATEMENT)) as source,
        zipfile.ZipFile(tmp_path / "b.xlsx", "w") as target,
    ):
        for name in source.namelist():
            part = source.read(name).decode()
            for kind in ("spreadsheetml", "officeDocument"):
                part = part.replace(
                    f"schemas.openxmlformats.org/{kind}/2006", f"purl.oclc.org/ooxml/{kind}"
                )
            target.writestr(name, part)
    assert read(tmp_path / "b.xlsx") == ([(2, LATE, "a")], [(LOST,)])

import datetime
import subprocess
import sys

import openpyxl
import pytest

from semix_jax.data import tables
from semix_jax.data.tables import reader
from semix_jax.data.tables.writing import writer
from semix_jax.errors import UsageError


def test_csv_guards_formulas_but_not_numbers(tmp_path):
    cells = ["=1+1", "+a", "-1+1", " @a", "\t=a", "-1.5", -2, True, None, [1], "é"]
    writer.write(tmp_path / "a.csv", ["=h"], [cells])
    expected = "\ufeff'=h\r\n'=1+1,'+a,'-1+1,' @a,'\t=a,-1.5,-2,true,,[1],é\r\n"
    assert (tmp_path / "a.csv").read_bytes().decode() == expected


@pytest.mark.parametrize(
    "cell", ["-1e-05", "-1,234.50", "-5%", "+1", "-1.234,5 €", "-$5", "-", "++"]
)
def test_a_signed_number_gains_no_apostrophe(tmp_path, cell):
    writer.write(tmp_path / "a.csv", ["amount"], [[cell]])
    assert "'" not in (tmp_path / "a.csv").read_text("utf-8-sig")


def test_a_guarded_label_is_the_same_class(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\na,+1\nb,'+1\nc,'-ve\nd,'tis")
    rows = tables.read(tmp_path / "a.csv", tables.Hints()).rows
    assert [row.label for row in rows] == ["+1", "+1", "-ve", "'tis"]


def test_a_workbook_gives_back_what_went_in(tmp_path):
    texts = ["=1+1", "a\x07b", "_x0041_", "#N/A", "two\nlines", 12345678901234567890]
    writer.write(tmp_path / "a.xlsx", ["text", "label"], [[text, text] for text in texts])
    rows = tables.read(tmp_path / "a.xlsx", tables.Hints()).rows
    assert [row.label for row in rows] == list(map(str, texts))


def test_numbers_and_dates_pass_from_one_workbook_to_another(tmp_path):
    book, values = openpyxl.Workbook(), ["a", 1234.5678, datetime.datetime(2020, 1, 2), True]
    book.active.append(["text", "price", "day", "paid"])
    book.active.append(values)
    book.active["B2"].number_format = "0.00"
    book.save(tmp_path / "a.xlsx")
    table = reader.open_table(tmp_path / "a.xlsx", tables.Hints(), ".xlsx")
    writer.write(tmp_path / "b.xlsx", table.header, [cells for _, cells in table.rows()])
    row = openpyxl.load_workbook(tmp_path / "b.xlsx").active[2]
    assert ([cell.value for cell in row], row[1].number_format) == (values, "0.00")


def test_a_cell_that_a_workbook_would_cut_is_refused(tmp_path):
    with pytest.raises(UsageError, match="Row 3 will not fit"):
        writer.check_room(tmp_path / "a.xlsx", ["text"], [["a" * 32_767], ["a" * 32_768]])


def test_a_failure_leaves_the_old_file(tmp_path):
    (path := tmp_path / "a.jsonl").write_text("old")
    with pytest.raises(ZeroDivisionError):
        writer.write(path, ["x"], ([1 / n] for n in (1, 0)))
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_a_cell_that_only_the_writer_sees_is_not_cut(tmp_path):
    with pytest.raises(UsageError, match="Row 2 will not fit"):
        writer.write(tmp_path / "a.xlsx", ["nearest_1_text"], [["😀" * 16_384]])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "fault",
    [
        "def rows():\n yield ['a']\n raise KeyboardInterrupt",
        # A full disk, while the sheet is written and while it is packed.
        "def rows():\n limit()\n yield from ([str(n)] for n in range(9999))",
        "def rows():\n yield ['a']\n limit()",
    ],
)
def test_a_failed_workbook_prints_nothing(tmp_path, fault):
    program = f"""
import pathlib, resource
from semix_jax.data.tables.writing import writer
limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
{fault}
try:
    writer.write(pathlib.Path("a.xlsx"), ["text"], rows())
except (KeyboardInterrupt, OSError):
    print("stopped")
"""
    done = subprocess.run([sys.executable, "-Bc", program], cwd=tmp_path, capture_output=True)
    assert (done.stdout, done.stderr.decode(), list(tmp_path.iterdir())) == (b"stopped\n", "", [])

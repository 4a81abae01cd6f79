import csv
import io
import json
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from semix_jax.data import tables
from semix_jax.data.labels import Row
from semix_jax.errors import UsageError

ROWS = [('Late, again; "soon"\tthey said', "NA"), ("two\nlines\u2028here", "007"), ("null", "NA")]


def read(path, content=None, encoding="utf-8", **names):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    rows = tables.read(path, tables.Hints(**names, encoding=encoding)).rows
    return [(*row.text, row.label) for row in rows]


def write_workbook(path, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("top", [[], [["Text, as labelled; draft"], [], ["", ""]]])
def test_separators_line_ends_and_titles(tmp_path, separator, newline, top):
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=separator, lineterminator="\n")
    writer.writerows([*top, [" Review", "LABEL "], *ROWS[:2], [], ["", ""], ROWS[2]])
    assert read(tmp_path / "a.csv", "\ufeff" + buffer.getvalue().replace("\n", newline)) == ROWS


def test_every_format_gives_the_same_rows(tmp_path):
    records = [{"label": label, "text": text} for text, label in ROWS]
    lines = "\n\n".join(json.dumps(record, ensure_ascii=False) for record in records)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), tmp_path / "a.parquet")
    write_workbook(tmp_path / "a.xlsx", [["Notes"]], [["Title"], [], ["text", "label"], *ROWS])
    assert read(tmp_path / "a.JSON", json.dumps(records, indent=1)) == ROWS
    assert read(tmp_path / "a.jsonl", lines) == ROWS
    assert read(tmp_path / "a.parquet") == read(tmp_path / "a.xlsx") == ROWS


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ('label\ttext\n0\t"a\nb"\n', [("a\nb", "0")]),
        ('text\tlabel\n"open\t5"\n', [('"open', '5"')]),
        ("text,label\na,x\n\ufeffText,label\nb,y", [("a", "x"), ("b", "y")]),
        ('text\tlabel\n"a" b\t0\n', [('"a" b', "0")]),
        ('label, text\nx, "a, b"\n', [("a, b", "x")]),
        ("sep=;\ntext;label\na,b;x\ntext;label\nc;y", [("a,b", "x"), ("c", "y")]),
        ("hypothesis,category,label,premise\nh,c,x,p", [("p", "h", "x")]),
        ("text,text_pair,intent\na,b,x", [("a", "b", "x")]),
    ],
)
def test_files_as_people_type_them(tmp_path, content, rows):
    assert read(tmp_path / "a.txt", content) == rows


def test_named_columns_and_encoding(tmp_path):
    content = "Q;A;Urteil;label\nCafé?;Ja;gut;x".encode("cp1252")
    rows = read(tmp_path / "a.csv", content, "cp1252", text="q", pair="a", label="urteil")
    assert rows == [("Café?", "Ja", "gut")]


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (1, "General", "1"),
        (1, "000", "001"),
        (2.25, "0.0_ ", "2.3"),
        (0.5, "0%", "50%"),
        (1234, "#,##0", "1,234"),
        (True, "General", "TRUE"),
    ],
)
def test_workbook_labels_are_read_as_shown(tmp_path, value, number_format, shown):
    book = write_workbook(tmp_path / "a.xlsx", [["text", "label"], ["a", value]])
    book.worksheets[-1]["B2"].number_format = number_format
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx") == [("a", shown)]


@pytest.mark.parametrize("text", ["=) thanks", "=> call me", "=D", "=the parcel is late"])
def test_a_text_that_was_saved_as_a_formula_is_a_text(tmp_path, text):
    write_workbook(path := tmp_path / "a.xlsx", [["text", "label"], [text, 1]])
    assert read(path) == [(text, "1")]


@pytest.mark.parametrize("formula", ["=C2", '=C2&" and so on"', "=TRIM(C2)", "='My notes'!A1"])
@pytest.mark.parametrize("header", [["text", "label"], ["label", "text"]])
def test_a_formula_without_a_value_is_refused(tmp_path, formula, header):
    write_workbook(path := tmp_path / "a.xlsx", [header, [formula, "a"]])
    with pytest.raises(UsageError, match=f"{header[0]} in row 2 is a formula with no saved value"):
        read(path)


def test_a_label_in_an_odd_format_is_refused(tmp_path):
    book = write_workbook(path := tmp_path / "a.xlsx", [["text", "label"], ["a", 1]])
    book.worksheets[-1]["B2"].number_format = '"C"000'
    book.save(path)
    with pytest.raises(UsageError, match="label in row 2"):
        read(path)


def test_styled_empty_rows_never_reach_openpyxl(tmp_path, monkeypatch):
    write_workbook(tmp_path / "a.xlsx", [["text", "label"], ["a", "x"]])
    styled = '<row r="{0}"><c r="A{0}" s="0"/><c r="B{0}" s="0"></c></row><row r="{1}" ht="9"/>'
    rows = "".join(styled.format(n, n + 1) for n in range(3, 2003, 2))
    rows += '<row r="2003"><c r="A2003"><v>7</v></c><c r="B2003"><v>8</v></c></row></sheetData>'
    with (
        zipfile.ZipFile(tmp_path / "a.xlsx") as source,
        zipfile.ZipFile(tmp_path / "b.xlsx", "w") as target,
    ):
        for name in source.namelist():
            end = rows if name.endswith("sheet2.xml") else "</sheetData>"
            target.writestr(name, source.read(name).replace(b"</sheetData>", end.encode()))
    parsed, cell = [], openpyxl.cell.ReadOnlyCell
    make = cell.__init__
    monkeypatch.setattr(cell, "__init__", lambda *a, **k: parsed.append(a) or make(*a, **k))
    rows = tables.read(tmp_path / "b.xlsx", tables.Hints()).rows
    assert rows == [Row(2, ("a",), "x"), Row(2003, ("7",), "8")]
    assert 0 < len(parsed) < 100


def test_a_failed_lookup_is_no_class(tmp_path):
    write_workbook(tmp_path / "a.xlsx", [["text", "label"], ["a", "#N/A"]])
    with pytest.raises(UsageError, match="label in row 2 is an error"):
        read(tmp_path / "a.xlsx")


def test_two_tables_in_a_workbook_are_refused(tmp_path):
    write_workbook(tmp_path / "a.xlsx", *[[["text", "label"], ["a", "x"]]] * 2)
    with pytest.raises(UsageError, match="each hold a table"):
        read(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", " \n", "empty"),
        ("a.csv", "text,label\n", "empty"),
        ("a.csv", b"text,label\ncaf\xe9,x", "encoding"),
        ("a.csv", 'text,label\n"a\nb",x\n\nc', "row 4 has 1 cell"),
        ("a.csv", "", "empty"),
        ("a.csv", "text,label\na, b,x", "row 2 has 3 cell"),
        ("a.csv", 'text,label\na,x\n"b,y\nc,z', "quotes in row 3"),
        ("a.tsv", 'text\tlabel\n"open\t0\nshut"\t1', "quote in row 2 may be"),
        ("a.csv", "text,label\na,x\nLabel,Text\ny,b", "row 3 is the header"),
        ("a.csv", "text,shop\na,x", "'text', 'shop'.*label_column"),
        ("a.csv", "text,sentiment,intent\na,x,y", "more than one column"),
        ("a.csv", "text,Text,label\na,b,x", "2 columns are called"),
        ("a.jsonl", '{"text": "a", "label": [[0, 5, "PER"]]}', "label in row 1 is a list"),
        ("a.jsonl", '{"text": "a", "label": NaN}', "no row has a label in 'label'"),
        ("a.jsonl", '{"text": "a", "label": 1}\n{"label": 1}', "row 2 has no text"),
        ("a.jsonl", '{"text": "\\ud83d", "label": 1}', "half of a character"),
        ("a.jsonl", '{"text": "a", "label": 1}\n{oops', "line 2"),
        ("a.json", "[1]", "not an object"),
        ("a.xlsx", "text,label", "workbook"),
        ("a.parquet", "text,label", "Parquet"),
        ("missing.csv", None, "no such file"),
    ],
)
def test_refusals_name_the_cause(tmp_path, name, content, message):
    with pytest.raises(UsageError, match=f"{name}: .*{message}"):
        read(tmp_path / name, content)

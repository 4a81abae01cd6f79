"""Which columns are read, which rows are unlabelled, and how a text gets several labels."""

import csv
import json

import pytest

from semix_jax.data import tables
from semix_jax.data.labels import Row
from semix_jax.errors import UsageError


@pytest.fixture
def read(tmp_path):
    def read(content, name="a.csv", **hints):
        (tmp_path / name).write_text(content, "utf-8")
        return tables.read(tmp_path / name, tables.Hints(**hints))

    return read


@pytest.fixture
def cells(tmp_path):
    """Reads a table with these cells in its label column."""

    def cells(*labels, **hints):
        with (tmp_path / "a.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *enumerate(labels)])
        return tables.read(tmp_path / "a.csv", tables.Hints(**hints))

    return cells


def labels(found):
    return [row.label for row in found.rows]


def lines(*records):
    return "\n".join(map(json.dumps, records))


def test_rows_without_a_label_are_kept_apart(read):
    given = ["a", None, " ", [], float("nan"), ["b"], -1]
    records = [{"text": str(n), "label": label} for n, label in enumerate(given)]
    found = read(lines(*records, {"text": "7"}, {"text": "", "id": 1}), "a.jsonl")
    assert found.rows == [Row(1, ("0",), "a"), Row(6, ("5",), "b"), Row(7, ("6",), -1)]
    assert found.unlabelled == [(text,) for text in "12347"]


@pytest.mark.parametrize(
    "cell",
    [
        *(f"a{separator}b" for separator in [",", ", ", "; ", "|", "#", "/", " + ", "\n"]),
        *['["a", "b"]', "['a', 'b']", "['a' 'b']", "('a', 'b')", "{'a', 'b'}", "a;b;", "a, b, A"],
        *['[{"id": 1, "name": "a"}, {"name": "b"}]', "[{'name': 'a'}, {'name': 'b'}]"],
        *['{"nodes": [{"name": "a"}, {"name": "b"}]}', '[{"taxonomy": [["a"], ["b"]]}]'],
        *['{"choices": ["a", "b"]}', "{'choices': ['a', 'b']}", '{"a": 1.0, "b": 1.0, "c": 0.0}'],
    ],
)
def test_a_cell_of_two_labels(cells, cell):
    found = cells("a", cell, "b")
    assert (labels(found), found.warnings) == ([("a",), ("a", "b"), ("b",)], [])


@pytest.mark.parametrize(
    ("given", "last"),
    [
        (["a", "b", "a, b", "c, d", "a, c"], ("a", "c")),
        (["a", "b", "a, b", "e, d", "d, c", "a, c", "e, f"], ("e", "f")),
        (["a", "Arts, Crafts", "Arts, Crafts, a"], ("Arts, Crafts", "a")),
        (["C", "C#", "Java", "Java#C", "C##Java"], ("C#", "Java")),
        (["C", "Java", "Java#C", "C#"], ("C#",)),
        (["a;", "b;", "a;b;", "a;"], ("a",)),
        (["a", "b", "a b", "b a", "a c"], ("a", "c")),
        (["a_1", "b_2", "a_1 b_2"], ("a_1", "b_2")),
        (["a", "b", "a/b", "a/c", "a/d", "b/a"], ("b", "a")),
        (["A/x", "A/y", "B", "A/x, B"], ("A/x", "B")),
        (["[a]", "[a, b]"], ("a", "b")),
        (["[1]", "[1 20]"], ("1", "20")),
        (["['a, b']", "['a', 'b']", "a, b"], ("a, b",)),
    ],
)
def test_cells_are_split_by_what_the_other_cells_show(cells, given, last):
    assert labels(cells(*given))[-1] == last


@pytest.mark.parametrize(
    "names",
    [
        ["Arts, Crafts", "Housing/Rent", "Housing", "C", "C#", "C++", "A+"],
        ["[urgent]", "[18-25]", "(1)", "[0, 5)", "{a}"],
        ["credit card", "credit", "card"],
        ["Billing/Refund", "Billing/Other", "Delivery/Late", "Billing", "Other"],
    ],
)
def test_names_that_are_one_label(cells, names):
    found = cells(*names)
    assert (labels(found), found.warnings) == (names, [])


def test_a_doubtful_separator_is_settled_by_the_user(cells):
    for given in (["Yes, often", "Yes"], ["a", "b", "a, b", "Yes, often"]):
        (warning,) = cells(*given).warnings
        assert "'Yes, often' may be several labels. --label_separator=','" in warning
    with pytest.raises(UsageError, match="--label_separator"):
        cells("a, b", "b, c")
    assert labels(cells("a, b", "b, c", label_separator=",")) == [("a", "b"), ("b", "c")]
    assert labels(cells("a", "b", "a,b", "[1]", label_separator="none")) == ["a", "b", "a,b", "[1]"]
    assert labels(cells("a b", label_separator=" ")) == [("a", "b")]


def test_vectors_of_zeros_and_ones_are_not_lists_of_classes(cells):
    with pytest.raises(UsageError, match="lists of 0 and 1"):
        cells("[0, 1, 1]", "[1, 0, 0]")


@pytest.mark.parametrize(("yes", "no"), [("1", "0"), ("1.0", "0.0"), ("TRUE", "false"), ("x", "")])
def test_a_column_for_each_class(read, yes, no):
    rows = [f"0,t,{yes},{no},train", f"1,u,{yes},{yes},train", f"1,v,{no},{no},test", "0,w,,,test"]
    found = read("\n".join(["id,text,food,wait time,split", *rows]))
    assert labels(found) == [("food",), ("food", "wait time"), *[()] * bool(no)]
    assert (found.unlabelled[-1], found.left_out) == (("w",), ["column 'id'", "column 'split'"])


@pytest.mark.parametrize("label", [None, "a,b,c"])
def test_a_stray_value_among_the_marks_is_named(read, label):
    with pytest.raises(UsageError, match="row 5 has 'n/a' under 'c'"):
        read("text,a,b,c\nt,1,0,0\nu,0,1,1\nv,1,1,0\nw,0,0,n/a", label=label)


def test_one_mark_a_row_is_one_label(read):
    assert labels(read("text,a,b\nt,1,0\nu,0,1")) == ["a", "b"]


def test_columns_of_yes_and_no_beside_an_unknown_label_column_must_be_named(read):
    content = "text,paid,new,Verdict\nt,1,0,good\nu,1,1,bad\nv,0,1,good"
    with pytest.raises(UsageError, match=r"more than one column.*--label_column.*a,b,c"):
        read(content)
    assert labels(read(content, label="paid, new"))[1] == ("paid", "new")


@pytest.mark.parametrize(
    "header", ["label,label2", "Label 1,Label 2", "category,second_category", "tag_1,tag_2"]
)
def test_a_second_label_column(read, header):
    found = read(f"text,{header}\nt,a,\nu,a,b\nv,,b\nw,,")
    assert (labels(found), found.unlabelled) == ([("a",), ("a", "b"), ("b",)], [("w",)])
    assert labels(read(f"text,{header}\nu,a,b", label=header.split(",")[0])) == ["a"]


def test_a_file_is_read_as_its_model_needs(cells):
    several = {"classes": ("a", "b", "c, d"), "multi_label": True}
    found = cells("a", "[]", "", "c, d", **several)
    assert (labels(found), len(found.unlabelled)) == ([("a",), (), ("c, d",)], 1)
    assert labels(cells("b; a", **several)) == [("b", "a")]
    one = {"classes": ("a", "b", "a, b"), "multi_label": False}
    assert labels(cells("a", "b", "a, b", "[]", "['a']", **one)) == ["a", "b", "a, b", "a"]
    with pytest.raises(UsageError, match="row 3 has several labels"):
        cells("a", "a|b", **one)


def test_only_what_prodigy_accepted_is_a_label(read):
    answers = ["accept", "reject", "ignore"]
    found = read(lines(*({"text": a, "label": a[0], "answer": a} for a in answers)), "a.jsonl")
    assert (labels(found), found.unlabelled) == (["a"], [("reject",), ("ignore",)])
    choices = ({"text": a, "label": "Pick", "accept": ["x", "y"], "answer": a} for a in answers)
    assert labels(read(lines(*choices), "a.jsonl")) == [("x", "y")]
    assert labels(read("text,label,answer\nt,x,reject\nu,y,Paris")) == ["x", "y"]


def test_prodigys_one_question_is_a_task_of_two_classes(read):
    content = lines(
        *({"text": a, "label": "SPAM", "answer": a} for a in ["reject", "accept", "ignore"])
    )
    found = read(content, "a.jsonl")
    assert (labels(found), found.unlabelled) == (["not SPAM", "SPAM"], [("ignore",)])
    assert labels(read(content, "a.jsonl", classes=("SPAM", "URGENT"))) == ["SPAM"]


def test_prodigy_may_accept_that_no_class_applies(read):
    given = [(["x"], "accept"), ([], "accept"), ([], "ignore")]
    found = read(lines(*({"text": "t", "accept": c, "answer": a} for c, a in given)), "a.jsonl")
    assert (labels(found), len(found.unlabelled)) == ([("x",), ()], 1)


def test_a_verdict_on_a_proposed_class(read):
    content = "text,category_name,label\nt,a,True\nu,a,False\nv,b,True"
    with pytest.raises(UsageError, match="--label_column='category_name'"):
        read(content)
    assert labels(read(content, label="category_name")) == ["a", "b"]
    assert labels(read(content, label="label")) == ["True", "False", "True"]
    assert labels(read("text,label_name,label\nt,bad,0\nu,good,1")) == ["0", "1"]


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("id,Utterance,intent\n1,hi,greet", ["Utterance", "intent"]),
        (
            "Timestamp,How was it?,Topic\n3/1/2026 9:15 AM,far too slow,speed",
            ["How was it?", "Topic"],
        ),
        ("编号,内容,label\n1,快递太慢了啊,差", ["内容", "label"]),
        ("Nachricht,a,b\nviel zu spät,1,0", ["Nachricht", "a, b"]),
        ("text,message,topic,intent\nt,u,a,b", ["text", "intent"]),
        ("annotation_id,lead_time,mood,text\n1,2,a,t\n2,2,b,u\n3,4,a,v", ["text", "mood"]),
    ],
)
def test_columns_with_other_headers(read, content, columns):
    assert read(content).columns == columns


def test_text_columns_are_joined_on_request(read):
    content = "subject,body,label\nwhere is it,still no parcel,a\n,thanks a lot,b"
    with pytest.raises(UsageError, match=r"--text_column \(repeat it"):
        read(content)
    found = read(content, text=("subject", "body"))
    assert [row.text for row in found.rows] == [
        ("where is it\nstill no parcel",),
        ("thanks a lot",),
    ]


@pytest.mark.parametrize("row", ["{1}\t{0}", '"{0}",{1}', "7{2};{1};{0}"])
@pytest.mark.parametrize("first", ["spam", "review", "question"])
def test_a_table_without_a_header(read, row, first):
    rows = [("one, two, three", first), ("four and five", "b"), ("six or seven", first)]
    found = read("\n".join(row.format(*cells, n) for n, cells in enumerate(rows)))
    assert found.rows == [Row(n, (text,), label) for n, (text, label) in enumerate(rows, 1)]


def test_a_title_above_a_table_without_a_header(read):
    found = read("Report,\n,\n,no label\na,late\nb,early\na,soon")
    assert (labels(found), found.unlabelled) == (["a", "b", "a"], [("no label",)])


def test_an_unclear_first_row_is_not_called_the_columns(read):
    with pytest.raises(UsageError, match=r"The first row holds 'a', 'late'\. If it is data"):
        read("a,late\nb,early")
    assert labels(read("a,late\nb,early", text="2", label="1")) == ["a", "b"]
    with pytest.raises(UsageError, match="has no header, so its columns are numbered"):
        read("a,x,late\nb,y,early\na,x,soon")
    assert labels(read(",0,1\n0,late,1\n1,soon,0", text="0", label="1")) == ["1", "0"]


def test_a_long_text_is_read_whole(read):
    text = "word, " * 160_000 + "end"
    assert read(f'text,label\n"{text}",a').rows[0].text == (text,)


def test_words_that_may_be_tags_are_settled_by_the_user(cells):
    with pytest.raises(UsageError, match="--label_separator=' '"):
        cells("late", "lost", "torn", "late lost", "late torn")


def test_label_studios_paths_and_ratings(cells):
    given = '[{"taxonomy": [["A", "x"]]}]', '[{"rating": 4}]', '{"rating": 5}'
    assert labels(cells(*given)) == ["A/x", "4", "5"]


@pytest.mark.parametrize(("header", "flag"), [("Labels", None), ("Component/s", "component/s")])
def test_columns_with_one_header_hold_a_label_each(read, header, flag):
    found = read(f"text,{header},{header}\nt,a,b\nu,b,\nv,,", label=flag)
    assert labels(found) == [("a", "b"), ("b",)]


@pytest.mark.parametrize(
    "content",
    [
        "text,label,label2\nt,a,A\nu,a,b",
        "text,label_1,label_2\nt,1,1\nu,0,0\nv,1,0",
        "text,coder_a,coder_b\nt,yes,no\nu,no,yes",
    ],
)
def test_several_coders_are_not_several_labels(read, content):
    first, second = content.partition("\n")[0].split(",")[1:]
    with pytest.raises(UsageError, match=f"'{first}', '{second}' may be different people's"):
        read(content)
    assert not isinstance(labels(read(content, label=first))[0], tuple)

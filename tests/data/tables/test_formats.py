"""The files and folders that other tools save."""

import gzip
import json
import os
import zipfile

import datasets
import openpyxl
import pytest

from semix_jax.data import tables
from semix_jax.data.tables import sheets, unlabelled
from semix_jax.data.tables.formats import files
from semix_jax.data.tables.writing import answer_sheets
from semix_jax.errors import UsageError
from tests.support.sheets import answer

TABLE, ROWS = "text,label\nspät,a\nearly,b\n", [("spät", "a"), ("early", "b")]


def rows(path, content=None, **hints):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [(*row.text, row.label) for row in tables.read(path, tables.Hints(**hints)).rows]


def texts(path):
    with unlabelled.checked(str(path), tables.Hints(), pairs=False) as source:
        return [text for chunk in source.chunks() for (text,) in chunk.texts]


@pytest.mark.parametrize(
    "content",
    [
        TABLE.replace(",", "|"),
        "\nSEP=^\n" + TABLE.replace(",", "^"),
        TABLE.replace(",", "\t").encode("utf-16"),
        ("\ufeff" + TABLE).encode("utf-16-be"),
    ],
)
def test_other_separators_and_unicode_text(tmp_path, content):
    assert rows(tmp_path / "a.txt", content) == ROWS


def test_compressed_files(tmp_path, monkeypatch):
    packed = gzip.compress(TABLE.encode())
    assert rows(tmp_path / "a.csv.GZ", packed) == ROWS
    assert texts(tmp_path / "a.csv.GZ") == ["spät", "early"]
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("../all.jsonl", '{"text": "t", "label": [1]}')
        archive.writestr("__MACOSX/._all.jsonl", "")
    assert rows(tmp_path / "a.zip") == [("t", 1)]
    with pytest.raises(UsageError, match="cannot be unpacked"):
        rows(tmp_path / "b.gz", packed[:-12])
    monkeypatch.setattr(files, "MAX_BYTES", 999)
    with pytest.raises(UsageError, match="more than 1 GiB"):
        rows(tmp_path / "b.gz", gzip.compress(b"a" * 1000))


def test_fasttext(tmp_path):
    content = "no label, yet\n__label__a one, two\n\nthree __label__a __LABEL__b\n"
    assert rows(path := tmp_path / "a.train", content) == [
        ("one, two", ("a",)),
        ("three", ("a", "b")),
    ]
    assert tables.read(path, tables.Hints()).unlabelled == [("no label, yet",)]
    assert rows(path, "__label__a\tone\n\n__label__b two") == [("one", "a"), ("two", "b")]
    assert texts(path) == ["one", "", "two"]
    assert rows(path, "text\tlabel\none\t__label__a") == [("one", "__label__a")]


def test_rasa(tmp_path):
    content = """
nlu:
- intent: yes
  examples: |
    - to [Rome](city) or [NYC]{"entity": "city", "value": "New York"} [sic]

    # - a comment
    - -5 in [Oslo][{"entity": "city"}, {"entity": "goal"}]
- synonym: Rome
  examples: |
    - Roma
- intent: faq/hours
  examples:
  - text: |
      when?
    metadata: {sentiment: neutral}
"""
    assert rows(tmp_path / "nlu.yaml", content) == [
        ("to Rome or NYC [sic]", "yes"),
        ("-5 in Oslo", "yes"),
        ("when?", "faq/hours"),
    ]


def annotation(*choices, question="mood", **fields):
    return {"result": [{"from_name": question, "value": {"choices": list(choices)}}], **fields}


def tasks(*annotations):
    return json.dumps(
        [
            {"data": {"body": f"t{n}", "label": "old"}, "annotations": own, "predictions": []}
            for n, own in enumerate(annotations)
        ]
    )


def test_label_studio(tmp_path):
    a, b = annotation("a"), annotation("b")
    skipped, checked = annotation("b", was_cancelled=True), annotation("b", ground_truth=True)
    content = tasks([a], [skipped, a], [a, b, a], [a, a, checked], [], [skipped], [a, b])
    assert rows(path := tmp_path / "a.json", content) == [
        (f"t{n}", c) for n, c in enumerate("aaab")
    ]
    assert len(tables.read(path, tables.Hints()).unlabelled) == 3
    assert len(texts(path)) == 7


def test_label_studio_with_two_questions(tmp_path):
    both = {"result": annotation("a")["result"] + annotation("x", "y", question="topic")["result"]}
    with pytest.raises(UsageError, match="--label_column"):
        rows(tmp_path / "a.json", tasks([both]))
    assert rows(tmp_path / "a.json", label="topic") == [("t0", ("x", "y"))]


VOTES = [["a"], ["a", "b", "b"], ["a", "b"], [], [["x", "y"], ["y", "x"]]]


@pytest.mark.parametrize("is_flat", [False, True])
def test_argilla(tmp_path, is_flat):
    def record(text, votes):
        if is_flat:
            status = ["submitted"] * len(votes) + ["draft"]
            mood = {"responses": [*votes, "z"], "responses.status": status, "suggestion": "z"}
            return {"text": text} | {f"mood.{name}": value for name, value in mood.items()}
        responses = {"mood": [{"value": vote} for vote in votes]} if votes else {}
        return {
            "fields": {"text": text},
            "responses": responses,
            "suggestions": {"mood": {"value": "z"}},
        }

    content = json.dumps([record(f"t{n}", votes) for n, votes in enumerate(VOTES)])
    expected = [("t0", ("a",)), ("t1", ("b",)), ("t4", ("x", "y"))]
    path = tmp_path / "a.json"
    assert rows(path, content) == expected
    with unlabelled.checked(str(path), tables.Hints(), pairs=False) as source:
        answer_sheets.write_predictions(tmp_path / "b.csv", sheets.read(source), [answer("a")] * 5)
    assert rows(tmp_path / "b.csv") == expected


def test_a_folder_for_each_class(tmp_path):
    for name in ["b/2", "b/1.txt", "b/.DS_Store", "a, b/1.txt", "a/1.txt", ".git/x", "README"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"in\n{name}\n")
    expected = [(f"in\n{n}", n.split("/")[0]) for n in ["a/1.txt", "a, b/1.txt", "b/1.txt", "b/2"]]
    assert rows(tmp_path) == expected
    assert tables.read(tmp_path, tables.Hints()).left_out == ["file 'README'"]
    with pytest.raises(UsageError, match="neither a saved dataset nor a folder of texts"):
        rows(tmp_path / "a")
    (tmp_path / "a/3.txt").write_bytes(b"caf\xe9")
    with pytest.raises(UsageError, match=r"a/3\.txt: cannot be read as utf-8"):
        rows(tmp_path)
    (tmp_path / "a/rows.csv").write_text(TABLE)
    with pytest.raises(UsageError, match=r"rows\.csv' is not a text file"):
        rows(tmp_path)


@pytest.mark.parametrize("name", ["a.parquet", "saved"])
def test_class_labels_get_their_stored_names(tmp_path, name):
    names = datasets.ClassLabel(names=["b", "a"])
    types = {"text": datasets.Value("string"), "label": names, "tags": datasets.List(names)}
    columns = {"text": ["t", "u", "v"], "label": [1, -1, 0], "tags": [[0, 1], [1], []]}
    dataset = datasets.Dataset.from_dict(columns, datasets.Features(types))
    (dataset.save_to_disk if name == "saved" else dataset.to_parquet)(path := tmp_path / name)
    assert rows(path) == [("t", "a"), ("v", "b")]
    assert rows(path, label="tags") == [("t", ("b", "a")), ("u", ("a",))]
    assert rows(path, classes=(0, 1)) == [("t", 1), ("v", 0)]
    assert texts(path) == columns["text"]


def test_a_saved_dataset_of_several_splits_is_refused(tmp_path):
    dataset = datasets.Dataset.from_dict({"text": ["t"], "label": [-1]})
    datasets.DatasetDict(train=dataset, test=dataset).save_to_disk(tmp_path)
    with pytest.raises(UsageError, match="the splits 'train', 'test'"):
        rows(tmp_path)
    assert rows(tmp_path / "train") == [("t", -1)]


def test_sheets(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "a.xlsx"

    def add(title, *lines):
        sheet = book.create_sheet(title)
        for line in lines:
            sheet.append(line)
        book.save(path)

    add("Key", ["label", "comment"], ["a", "late"], ["b", "early"])
    add("May", ["text", "label"], *ROWS)
    add("Notes", ["Ask about June"])
    found = tables.read(path, tables.Hints())
    assert (len(found.rows), found.left_out) == (2, ["sheet 'Key'", "sheet 'Notes'"])
    add("June", ["Nachricht", "label"], ["viel zu spät", "a"])
    with pytest.raises(UsageError, match=r"sheets 'May', 'June' each hold a table.*--sheet"):
        rows(path)
    assert rows(path, sheet="june") == [("viel zu spät", "a")]
    with pytest.raises(UsageError, match="no sheet is called 'July'"):
        rows(path, sheet="July")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.yml", "language: en", "read as Rasa's training data"),
        ("a.yml", "nlu:\n- intent: [", "fault in line 2"),
        ("a.json", tasks([]), "no task has an annotation"),
        ("a.json", tasks([annotation("a")], [7]), "row 2 is not a Label Studio task"),
        ("a.pdf", "%PDF", "this format is not read"),
        ("a.sav", b"\xff", "an SPSS file"),
        ("a.csv", b"$FL2@(#) IBM \xff", "an SPSS file"),
        ("a.txt", "\ufeffTY  - JOUR\nTI  - On mixing", "a RIS bibliography"),
        ("a.xls", "<html><table>", "a web page"),
        ("a.xls", "text,label", "not a readable workbook"),
        ("a.bin", b"\1\2\3\4\0\0\xff", "not a text file"),
        ("a.json", '[{"fields": 1, "responses": 2}]', "not Argilla's"),
        ("a.zip", "text", "cannot be unpacked"),
    ],
)
def test_refusals_name_the_cause(tmp_path, name, content, message):
    with pytest.raises(UsageError, match=f"{name}: .*{message}"):
        rows(tmp_path / name, content)


def test_a_pipe_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(UsageError, match="from a pipe"):
        rows(tmp_path / "pipe")

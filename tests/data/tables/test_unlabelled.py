import io

import openpyxl
import pytest

from semix_jax.data.tables import Hints, unlabelled
from semix_jax.errors import UsageError


def read(path, content, pairs=False):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with unlabelled.checked(str(path), Hints(), pairs) as rows:
        texts = ["|".join(text) for _, chunk, _ in rows.chunks() for text in chunk]
    assert rows.size == len(texts)
    return texts


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.txt", '\ufeffa, b\r\n\r\n"c\td\u2028e\r\n', ["a, b", "", '"c\td\u2028e']),
        ("a.txt", "[urgent] call\nreview\ntext", ["[urgent] call", "review", "text"]),
        ("a.txt", "Text, call or write to me\na, b", ["Text, call or write to me", "a, b"]),
        ("a.tsv", 'text\n"I said\nno', ['"I said', "no"]),
        ("a.csv", "Inbox\nMarch\n\ntext\na", ["a"]),
        ("a.txt", "", []),
        ("a.txt", "id\tText\n1\ta", ["a"]),
        ("a", '{"text": "a"}\n{"text": null}\n{"id": 3}', ["a", "", ""]),
        ("a.csv", 'text\na, b\n\n"c, d"\n""\n\n', ["a, b", "", "c, d", ""]),
        ("a.csv", "Inbox\n\nid;text\n1;a\n;\n3;\n;\n", ["a", "", ""]),
        ("a.json", '[{"text": 123}]', ["123"]),
    ],
)
def test_a_text_for_each_row(tmp_path, name, content, texts):
    assert read(tmp_path / name, content) == texts


@pytest.mark.parametrize(
    "lines",
    [
        ["Review, please", "Late, again", "Thanks, all"],
        ["Review; urgent", "no separator here"],
        ["Review,please", "no separator here"],
        ["Review", "Late, again"],
        ["text", "call"],
        ["Sentence, category", "a, b, c"],
        ["Hello", "Review, sentiment", "a, b"],
    ],
)
def test_one_line_in_gives_one_text(tmp_path, lines):
    assert read(tmp_path / "a.txt", "\n".join(lines)) == lines


def test_a_piped_table_with_a_fault_is_not_taken_for_lines(tmp_path):
    with pytest.raises(UsageError, match="row 2 has 3 cell"):
        read(tmp_path / "a", "text,label\na, b,x")


def test_plain_pairs_have_a_tab_between_them(tmp_path):
    assert read(tmp_path / "a.txt", "a\tb\n\nc\t", pairs=True) == ["a|b", "|", "c|"]
    assert read(tmp_path / "a.txt", "Review\tplease\na\tb", pairs=True) == ["Review|please", "a|b"]
    assert read(tmp_path / "a.txt", "premise\thypothesis\na\tb", pairs=True) == ["a|b"]
    with pytest.raises(UsageError, match="line 2 is not two texts"):
        read(tmp_path / "a.txt", "a\tb\nc", pairs=True)


def test_a_table_without_a_header_is_refused(tmp_path):
    with pytest.raises(UsageError, match="text_column"):
        read(tmp_path / "a.csv", "late again\nthanks\nReview\nmy order")


def test_a_sheet_of_labelled_rows_does_not_win_over_one_of_new_texts(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["text", "label"])
    book.create_sheet().append(["text"])
    book.save(saved := io.BytesIO())
    with pytest.raises(UsageError, match="each hold a table"):
        read(tmp_path / "a.xlsx", saved.getvalue())

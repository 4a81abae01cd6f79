import openpyxl
import pytest

from semix_jax.data.tables import class_list
from semix_jax.errors import UsageError

PLAIN = [("billing", ""), ("Arts, Crafts", "")]
DESCRIBED = [("billing", "Bills, refunds"), ("review", "")]


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(given, content=None):
        if content is not None:
            (tmp_path / given).write_text(content)
        return class_list.read(given, "utf-8")

    return read


@pytest.mark.parametrize(
    ("given", "content", "classes"),
    [
        ('billing, "Arts, Crafts",', None, PLAIN),
        ("a/b,", None, [("a/b", "")]),
        ("a" * 300 + ",b", None, [("a" * 300, ""), ("b", "")]),
        ("classes", "billing\n\nArts, Crafts\n", PLAIN),
        ("a.csv", 'billing\n"Arts, Crafts"', PLAIN),
        ("a.txt", "Class\nbilling\nArts, Crafts", PLAIN),
        ("a.txt", "billing\tBills, refunds\nreview", DESCRIBED),
        ("a.txt", "name;description\nbilling;Bills, refunds\nreview;", DESCRIBED),
        ("a.csv", "Ours\n\nid;Description;Label\n1;Bills, refunds;billing\n2;;review", DESCRIBED),
        ("a.csv", "Team;Meaning\nbilling;Bills, refunds\nreview;", DESCRIBED),
        ("a.json", '[{"name": 1, "description": "One"}, {"name": 2}]', [(1, "One"), (2, "")]),
    ],
)
def test_forms(read, given, content, classes):
    assert read(given, content) == classes


def test_a_workbooks_sheet_of_classes(read):
    book = openpyxl.Workbook()
    book.active.append(["text", "label"])
    sheet = book.create_sheet("Classes")
    for row in [("name", "description"), *DESCRIBED]:
        sheet.append(row)
    book.save("a.xlsx")
    assert read("a.xlsx") == DESCRIBED


@pytest.mark.parametrize(
    ("given", "content", "message"),
    [
        ("clases.csv", None, "no file clases.csv"),
        ("data/classes", None, "no file"),
        ("a,b.txt", None, "no file"),
        ("", None, "no class is named"),
        ("a,b,A", None, "'A' is named twice"),
        ("a.csv", "Team,What it does\nbilling,Bills", "Head one `name`"),
        ("a.csv", "billing\nreview\nspam", "Head one `name`"),
        ("a.csv", "name,description\n,Bills", "row 2 has no name"),
    ],
)
def test_refusals(read, given, content, message):
    with pytest.raises(UsageError, match=message):
        read(given, content)

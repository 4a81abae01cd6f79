"""Which labelled rows are no random sample."""

import pytest

from semix_jax.data import merging, tables
from semix_jax.data.labels import Row

HEADER = "text;label;predicted_label;confidence;novelty"


@pytest.fixture
def picked(tmp_path):
    def picked(*lines, header=HEADER, **hints):
        rows = [f"text {number};{line}" for number, line in enumerate(lines)]
        (tmp_path / "a.csv").write_text("\n".join([header, *rows]))
        return [
            row.is_picked for row in tables.read(tmp_path / "a.csv", tables.Hints(**hints)).rows
        ]

    return picked


def test_rows_labelled_after_the_prediction(picked):
    trained, mended, confirmed, corrected = "a;a;1;0", "b;a;1;1,2E-07", "a;a;1;0,4", "b;a;1;0.4"
    assert picked(trained, mended, confirmed, corrected) == [False, False, True, True]


def test_a_model_without_training_rows_gives_no_novelty(picked):
    assert picked("a;a;1;", "b;a;1;") == [True, True]


def test_without_novelty_only_disagreements_show(picked):
    header = HEADER.removesuffix(";novelty")
    assert picked("A;a;1", "b;a;1", "b;;1", ";a;1", header=header) == [False, True, True]
    assert not any(picked(*["a;a;0.8"] * 16, *["b;a;0.8"] * 4, header=header))


@pytest.mark.parametrize(
    ("right", "wrong", "is_sample"), [(16, 4, True), (16, 3, False), (13, 7, False), (20, 0, False)]
)
def test_a_plain_sample_disagrees_as_often_as_foretold(picked, right, wrong, is_sample):
    # The rows that were not trained on foretell 20% of mistakes.
    new = ["a;a;80%;0.5"] * right + ["b;a;0,8;0.5"] * wrong
    *found, withheld = picked(*new, ";a;0.8;0.5", *[";a;0.1;0"] * 9, "a;;0.3;2")
    assert (set(found), withheld) == ({not is_sample}, True)


def test_several_labels_are_compared_as_sets(picked):
    header = "text;label;predicted_labels;confidence"
    lines = 'b, a;["a", "b"];1', 'a;["a", "b"];1', "b;[];1", ";[];1"
    assert picked(*lines, header=header) == [False, True, True]


def test_predictions_that_were_checked_in_place(picked):
    header = "text;label;confidence;probability_a;probability_b;novelty"
    lines = ["a;0.8;0.8;0.2;1"] * 16 + ["b;0.8;0.8;0.2;1"] * 4
    assert not any(picked(*lines, header=header, label="label"))


def test_columns_may_be_moved(picked):
    assert picked("0;a;b", "1;a;a", header="text;novelty;label;predicted_label") == [False, True]
    assert picked("1;a;b;7", header="text;confidence;label;suggested;row") == [True]


def test_suggested_rows_among_others(picked):
    assert picked("a;b;0.5", "a;;", header="text;label;suggested;confidence") == [True, False]


@pytest.mark.parametrize(
    ("earlier", "later", "is_picked"),
    [
        (("a", True), ("b", False), True),
        (("a", False), ("b", True), False),
        (("a", False), ("A", True), True),
    ],
)
def test_the_later_label_wins(earlier, later, is_picked):
    other = Row(3, ("other",), "c")
    rows, changed = merging.later_wins(
        [Row(2, ("hi",), *earlier), other], [Row(9, ("Hi",), *later)]
    )
    assert rows == [other, Row(9, ("Hi",), later[0], is_picked)]
    assert changed == (later[0] == "b")


def test_conflicts_within_a_file_stay_and_several_labels_spread():
    later = [Row(2, ("b",), "x"), Row(3, ("b",), "y")]
    rows, _ = merging.later_wins([Row(2, ("a",), ("x", "y"))], later)
    assert [row.label for row in rows] == [("x", "y"), ("x",), ("y",)]

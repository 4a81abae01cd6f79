import json

import pytest

from semix_jax.data.labels import Row, class_finder, find_classes, label_key, text_key
from semix_jax.data.survey import Survey


@pytest.mark.parametrize(
    "spellings",
    [
        ["refund", " Refund ", "ｒｅｆｕｎｄ", "refund.", "REFUND ."],
        ["lost item", "lost\xa0 item"],
        ["退款", "退款。"],
        ["ガス", "ｶﾞｽ"],
        ["U.S.", "u.s"],
        [1, "1", "1.", "１"],
    ],
)
def test_spellings_of_one_class(spellings):
    assert len(set(map(label_key, spellings))) == 1


def test_labels_that_are_different_classes():
    labels = ["1.", "1.0", ".1", "+1", "-1", "1.1", "11", "U.S.", "US", "C", "C#", "C++", ".", ".."]
    labels += ["x2", "x²", "wait", "wait...", "wait?", "NET", ".NET"]
    assert find_classes(labels) == tuple(sorted(labels))
    assert json.dumps(find_classes([10, "a", 1, 1.0, True, 2])) == '[1, 1.0, true, 2, 10, "a"]'


def test_a_class_has_its_commonest_spelling():
    assert find_classes([("refund.", "b"), ("Refund",), (), ("Refund",)]) == ("Refund", "b")


def test_stored_classes_with_one_key_stay_apart():
    find = class_finder(["No", "No.", "yes"])
    assert list(map(find, ["no", "NO.", "Yes.", "ｎｏ", "maybe"])) == [0, 1, 2, None, None]


def test_case_spacing_and_width_make_no_new_text():
    texts = ["Late again, sorry", "late  again , SORRY", "Ｌａｔｅ again，sorry", "Late again"]
    survey = Survey.of([Row(n, (text,), "a") for n, text in enumerate(texts, 1)])
    assert (survey.repeats, survey.distinct().tolist()) == ([1, 2], [0, 3])
    assert text_key(("a", "b")) != text_key(("ab", ""))


def test_a_survey_of_several_labels_a_text():
    labels = [("a", "b"), ("B", "a"), (), ("a",)]
    survey = Survey.of([Row(n, ("xXyY"[n],), label) for n, label in enumerate(labels)])
    assert (survey.is_multi_label, survey.classes, survey.counts) == (True, ("a", "b"), [3, 2])
    assert (survey.conflicts, survey.distinct().tolist()) == ({("y",)}, [0, 2, 3])

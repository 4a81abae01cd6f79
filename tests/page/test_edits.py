import pytest

from semix_jax.errors import UsageError
from semix_jax.page import edits
from semix_jax.page.labels import Labels, Offered, Status


def having(*labellings, several=False):
    """Text n gets the nth labelling, from 1. Classes are numbered as they first come."""
    labels = Labels({}, {}, several, next_class=1)
    for text, names in enumerate(labellings, 1):
        labels = labels.after(edits.answer(labels, [text], Status.LABELLED, Offered.PICK, names))
    return labels


def after(labels, edit, *arguments):
    labels = labels.after(edit(labels, *arguments))
    return labels, [labels.labelling(text) for text in sorted(labels.answers)]


def test_spellings_of_a_name_are_one_class():
    labels = having(["Late  parcel"], ["late parcel."], [1])
    assert [own.name for own in labels.classes.values()] == ["Late parcel"]
    assert labels.sizes == {1: 3}


def test_labels_follow_a_rename_and_a_merge():
    labels, found = after(having(["a"], ["b"], ["c"]), edits.rename, 1, "z")
    assert found == ["z", "b", "c"]
    labels, found = after(labels, edits.merge, 2, 1)
    assert found == ["z", "z", "c"] and list(labels.classes) == [1, 3]


def test_a_merge_leaves_a_text_with_the_class_once():
    assert after(having(["a", "b"], ["a"], several=True), edits.merge, 1, 2)[1] == [("b",), ("b",)]


def test_deleting_a_texts_last_class_does_not_say_that_none_applies():
    labels = having(["a", "b"], ["a"], [], several=True)
    assert after(labels, edits.delete, 1)[1] == [("b",), None, ()]


@pytest.mark.parametrize("names, left", [(["a", "x"], ["a", "b", "x"]), (["x", "y"], [*"bxy"])])
def test_a_split_takes_the_label_away_until_the_text_is_answered_again(names, left):
    labels, found = after(having(["a", "b"], ["b"], several=True), edits.split, 1, names)
    assert found == [None, ("b",)]
    assert [own.name for own in labels.classes.values()] == left
    waiting = labels.answers[1]
    assert waiting.status == Status.WAITING and waiting.classes == (2,)
    assert list(map(labels.name, waiting.shown)) == names
    assert after(labels, edits.leave_split)[0].answers[1].status == Status.CLEARED


def test_a_skip_leaves_another_tabs_answer():
    assert after(having(["a"]), edits.answer, [1], Status.SKIPPED, Offered.PICK)[1] == ["a"]


@pytest.mark.parametrize(
    "edit, arguments, message",
    [
        (edits.answer, ([1], Status.SKIPPED, Offered.CHECK), "cannot be skipped"),
        (edits.answer, ([1], Status.LABELLED, Offered.PICK, [1, 2]), "Choose one class"),
        (edits.answer, ([1], Status.LABELLED, Offered.PICK, [9]), "That class is gone"),
        (edits.create, ("  ",), "1 to 100 characters"),
        (edits.create, ("Cannot tell",), "an answer of its own"),
        (edits.create, ('["a"]',), "read as a list"),
        (edits.rename, (1, "B"), "already"),
        (edits.merge, (1, 1), "into itself"),
        (edits.split, (1, ["x", "X"]), "two or more"),
    ],
)
def test_refusals(edit, arguments, message):
    with pytest.raises(UsageError, match=message):
        edit(having(["a"], ["b"]), *arguments)


def test_one_label_a_text_needs_every_text_to_have_one():
    assert after(having(["a"], several=True), edits.allow_several, False)[1] == ["a"]
    with pytest.raises(UsageError, match="2 text"):
        edits.allow_several(having(["a", "b"], [], several=True), False)

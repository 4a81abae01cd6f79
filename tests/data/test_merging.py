import pytest

from semix_jax.data import merging
from semix_jax.data.labels import Row


@pytest.mark.parametrize(
    ("earlier", "later", "is_picked"),
    [
        (("a", True), ("b", False), True),
        (("a", False), ("b", True), False),
        (("a", False), ("A", True), False),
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


def test_a_check_in_either_file_is_one_check():
    check, picked = Row(2, ("hi",), "a", is_check=True), Row(2, ("hi",), "a", is_picked=True)
    assert merging.later_wins([check], [picked, picked])[0] == [check, picked]
    assert merging.later_wins([picked], [check])[0] == [check]
    assert merging.later_wins([check], [picked, check])[0] == [picked, check]

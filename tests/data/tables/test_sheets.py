"""Which rows of a sheet are checks, and which were picked."""

import collections

import numpy as np
import pytest

from semix_jax.data import tables
from semix_jax.data.tables import sheets, unlabelled
from semix_jax.data.tables.meaning import checks
from semix_jax.data.tables.writing import answer_sheets
from tests.support.sheets import answer, edited


@pytest.fixture
def path(tmp_path):
    """A sheet of eight rows with predictions. The first had a label before them."""
    (path := tmp_path / "a.csv").write_text(
        "text,label\nt0,a\n" + "".join(f"t{n},\n" for n in range(1, 8))
    )
    refresh(path, order=np.array([8, 1, 2, 3, 4, 5, 6, 7]))
    return path


def refresh(path, **given):
    with unlabelled.checked(str(path), tables.Hints(), pairs=False) as source:
        answers = [answer("a")] * source.size
        answer_sheets.write_predictions(path, sheets.read(source), answers, **given)


def kinds(path, **hints):
    """Spells each row as a check, picked, an example or unlabelled."""
    with unlabelled.checked(str(path), tables.Hints(**hints), pairs=False) as source:
        rows = list(sheets.read(source).rows())
    return "".join(
        "c" if r.is_check else "p" if r.is_picked else "e" if r.label else "." for r in rows
    )


def label(path, *rows):
    with edited(path) as sheet:
        for row in rows:
            sheet.type(row, "label", "b")


def test_the_checks_are_the_labelled_run_from_one(path):
    assert kinds(path) == "e......."
    label(path, 1, 2, 4)
    assert (kinds(path), kinds(path, random_labels=True)) == ("ecc.p...", "ccc.c...")
    refresh(path)
    assert kinds(path) == "ecc.p..."
    rows = tables.read(path, tables.Hints()).rows
    assert [(row.is_picked, row.is_check) for row in rows[1::2]] == [(False, True), (True, False)]


def test_the_caller_may_give_labels(path):
    refresh(path, labels={2: None, 3: "b", 5: "a"})
    assert kinds(path) == ".c.p...."
    with edited(path) as sheet:
        assert sheet.column("final_label")[:3] == ["a", "b", "a"]


def test_deleting_the_unlabelled_rows_makes_no_checks(path):
    label(path, 1, 3, 4)
    with edited(path) as sheet:
        sheet.rows = [row for row in sheet.rows if row[1]]
    refresh(path)
    assert kinds(path) == "ecpp"


def test_a_deleted_row_ends_the_checks_until_a_refresh(path, caplog):
    label(path, 1, 2, 3)
    with edited(path) as sheet:
        del sheet.rows[2]
    assert kinds(path) == "ecp...." and "The checks end at 1" in caplog.text
    refresh(path)
    assert kinds(path) == "ecc...."


def test_a_copied_row_ends_the_checks(path):
    label(path, 1, 2, 3)
    with edited(path) as sheet:
        sheet.rows.append(sheet.rows[2])
    assert kinds(path) == "ecpp....p"


def test_an_order_that_was_typed_is_no_draw(path):
    label(path, 6, 7)
    with edited(path) as sheet:
        for row in range(8):
            sheet.type(row, "check_order", 8 - row)
    assert kinds(path) == "e.....pp"


def test_a_refresh_puts_back_an_order_that_was_deleted(path):
    label(path, 1, 2)
    with edited(path) as sheet:
        sheet.delete("check_order")
    assert kinds(path) == "epp....."
    refresh(path)
    assert kinds(path) == "ecc....."


def test_an_order_needs_no_other_column_of_ours(tmp_path):
    (path := tmp_path / "a.csv").write_text("text,label,check_order\nt,a,2\nu,,3\nv,a,4\nw,a,1.0")
    assert kinds(path) == "c.pc"


def test_new_rows_leave_every_order_equally_likely():
    everyone, nobody = np.ones(3, bool), np.zeros(3, bool)
    drawn = collections.Counter(
        tuple(checks.refreshed(np.array([7, 0, 2]), everyone, nobody, seed)) for seed in range(600)
    )
    assert drawn.keys() == {(3, 1, 2), (3, 2, 1), (2, 3, 1)}
    assert min(drawn.values()) > 160  # Each expects 200, with a deviation of 12.

import numpy as np
import pytest

from semix_jax.data import given_mix
from semix_jax.targets import MultiLabel, SingleLabel

CLASSES, LABELLED = ("ham", "junk", "spam"), np.array([0.6, 0.2, 0.2])


@pytest.mark.parametrize(
    ("mix", "shares"),
    [
        (" Even", [1 / 3] * 3),
        ("labelled", [0.6, 0.2, 0.2]),
        ("spam=0.1, HAM = 0.7,junk=0.2,", [0.7, 0.2, 0.1]),
        ("spam=10,ham=70,junk=20", [0.7, 0.2, 0.1]),
        ("ham=80%", [0.8, 0.1, 0.1]),
        ("0.7,0.2,0.1", [0.7, 0.2, 0.1]),
        ([7, 2, 1], [0.7, 0.2, 0.1]),
        ([("spam", 0.5)], [0.25, 0.25, 0.5]),
    ],
)
def test_a_given_mix(mix, shares):
    np.testing.assert_allclose(given_mix.read(mix, SingleLabel(CLASSES), LABELLED), shares)


@pytest.mark.parametrize(
    ("mix", "message"),
    [
        ("", "0 of 3 shares"),
        ("0.5,0.5", "2 of 3 shares"),
        ("spam=0,1", "names only some"),
        ("spom=0.1", "Did you mean spam"),
        ("spam=lots", "no share"),
        ("spam=10", "leaves nothing for 'ham'"),
        ("spam=0.1,spam=0.2", "one share above zero"),
        ("spam=nan", "one share above zero"),
        ([("spam", "lots")], "one share above zero"),
        ([1, 0, 1], "one share above zero"),
    ],
)
def test_a_faulty_mix_is_refused(mix, message):
    with pytest.raises(ValueError, match=message):
        given_mix.read(mix, SingleLabel(CLASSES), LABELLED)


def test_shares_of_several_labels_are_independent():
    rows = MultiLabel(CLASSES), LABELLED
    np.testing.assert_allclose(given_mix.read("ham=0.9,spam=0.8", *rows), [0.9, 0.2, 0.8])
    found = given_mix.read([0.1, 0.2, 0.3, 0.4], *rows, order=["spam", "unused", "junk", "ham"])
    np.testing.assert_allclose(found, [0.4, 0.3, 0.1])
    with pytest.raises(ValueError, match="1 or more"):
        given_mix.read("ham=90", *rows)

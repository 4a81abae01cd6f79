import itertools

import numpy as np
import pytest

from semix_jax.data.tokenization.tokens import NO_TOKENS, TOKEN
from semix_jax.pairing.aum import AreaUnderMargin
from semix_jax.pairing.base import Beta, Constant, Evidence, Outputs
from semix_jax.pairing.self_evolution import NearestTokenIds, SelfEvolution
from semix_jax.pairing.shuffled import Shuffled, even_lengths
from semix_jax.recipe import PAIRINGS
from semix_jax.targets import SingleLabel
from tests.support import tiny

SHARES = Beta(0.2, folded=True)
# Cosines: 01 = 0.8, 02 = 0.6, 03 = 0, 12 = 0.96, 13 = 0.6, 23 = 0.8.
VECTORS = [[1, 0], [4, 3], [3, 4], [0, 2]]


def evidence(logits, vectors=VECTORS, sources=None, margins=None):
    """Every label is 0. A lone number stands for the logits (number, 0)."""
    logits = np.array([row if np.ndim(row) else [row, 0] for row in logits], np.float32)
    rows = len(logits)
    return Evidence(
        target=SingleLabel(tuple(range(logits.shape[1]))),
        targets=np.eye(logits.shape[1], dtype=bool)[[0] * rows],
        strata=np.zeros(rows, int),
        sources=np.arange(rows) if sources is None else np.array(sources),
        outputs=lambda: Outputs(logits, np.array(vectors[:rows], np.float32)),
        mean_margins=np.full(rows, np.nan) if margins is None else np.array(margins),
        updates=0,
        tokens=[NO_TOKENS] * rows,
    )


def updates(pairer, evidence, count, size=32, seed=0):
    pairs = pairer(evidence._replace(updates=count), size, np.random.default_rng(seed))
    return list(itertools.islice(pairs, count))


def couples(pairs):
    return dict(zip(pairs.anchors.tolist(), pairs.partners.tolist(), strict=True))


@pytest.mark.parametrize("suffix", PAIRINGS)
@pytest.mark.parametrize(("rows", "spread"), [(1, 1), (2, 1), (11, 1), (11, 0)])
def test_contract(suffix, rows, spread):
    """Holds for every pairer, also when all examples look alike."""
    rng = np.random.default_rng(rows)
    known = evidence(spread * rng.normal(size=(rows, 3)), spread * rng.normal(size=(rows, 4)))
    pairer = PAIRINGS[suffix].build(SHARES, tiny.packaged_config("demo", curriculum="per_epoch"))
    found = updates(pairer, known, 12, size=4)
    for pairs in found:
        assert 0 < len(set(pairs.anchors)) <= 4
        assert pairs.anchors.shape == pairs.partners.shape == pairs.shares.shape
        assert set(pairs.partners) <= set(range(rows))
        assert ((pairs.shares >= 0) & (pairs.shares <= 1)).all()
        assert (pairs.shares[pairs.anchors == pairs.partners] == 1).all()
        assert rows < 11 or not spread or (pairs.anchors != pairs.partners).all()
    visits = np.concatenate([np.unique(pairs.anchors) for pairs in found])
    assert sorted(visits[:rows]) == sorted(visits[rows : 2 * rows]) == list(range(rows))
    np.testing.assert_equal(found, updates(pairer, known, 12, size=4))


def test_shuffled_halves_mix_in_both_directions():
    partner = couples(updates(Shuffled(SHARES), evidence([0] * 4), 1)[0])
    assert all(partner[partner[row]] == row != partner[row] for row in range(4))


def test_folding_keeps_the_anchor_in_the_lead():
    rng = np.random.default_rng(0)
    folded, unfolded = (Beta(1, fold, per_pair=True).draw(rng, 2000) for fold in (True, False))
    assert min(folded) >= 0.5
    np.testing.assert_allclose([np.mean(folded), np.mean(unfolded)], [0.75, 0.5], atol=0.02)


@pytest.mark.parametrize(
    ("order", "logits", "sources", "expected"),
    [
        ("easy_to_hard", [3, -1, 2, 0], None, [{0: 2, 2: 0}, {1: 3, 3: 1}] * 2),
        ("hard_to_easy", [3, -1, 2, 0], None, [{1: 3, 3: 1}, {0: 2, 2: 0}] * 2),
        ("easy_to_hard", [1, 1, 1, 1], None, [{0: 1, 1: 2, 2: 1, 3: 2}] * 2),  # No hard set.
        ("easy_to_hard", [1, 1, 1, 1], [0, 1, 1, 3], [{0: 1, 1: 0, 2: 3, 3: 2}]),  # A copy.
        ("easy_to_hard", [2, 1, 1, 0], None, [{0: 1, 1: 2, 2: 1}, {3: 3}]),  # A tie; a singleton.
    ],
)
def test_self_evolution(order, logits, sources, expected):
    pairer = SelfEvolution(SHARES, order, "per_epoch", "overall")
    found = updates(pairer, evidence(logits, sources=sources), len(expected))
    assert [couples(pairs) for pairs in found] == expected


@pytest.mark.parametrize(
    ("fields", "easy", "hard", "size", "expected"),
    [
        ({}, 10, 10, 32, "E" * 10 + "H" * 10),
        ({}, 10, 10, 4, "EEEEEEHHHHHH"),
        ({}, 6, 2, 2, "EEEEEEHH"),  # Ties make the sets unequal. Each gets two epochs.
        ({}, 6, 2, 2, "EH"),
        ({}, 2, 2, 2, "E"),
        ({}, 4, 0, 2, "EEEE"),
        ({"order": "hard_to_easy"}, 4, 0, 2, "EEEE"),
        ({"order": "hard_to_easy"}, 2, 2, 2, "HHHEEE"),
        ({"curriculum": "per_epoch"}, 2, 2, 2, "EHEHEH"),
    ],
)
def test_by_default_no_hard_batch_comes_before_an_easy_one(fields, easy, hard, size, expected):
    known = evidence([3] * easy + [-3] * hard, np.eye(easy + hard))
    pairer = PAIRINGS["se"].build(SHARES, tiny.packaged_config("demo", **fields))
    found = updates(pairer, known, len(expected), size)
    kinds = [
        {"EH"[row >= easy] for row in [*p.anchors.tolist(), *p.partners.tolist()]} for p in found
    ]
    assert kinds == [{kind} for kind in expected]


@pytest.mark.parametrize("suffix", ["", "se", "aum"])
def test_lambda_is_drawn_for_the_batch_or_for_each_pair_or_is_fixed(suffix):
    def shares(distribution):
        pairer = PAIRINGS[suffix].build(distribution, tiny.packaged_config("demo"))
        return updates(pairer, evidence([3, -1, 2, 0]), 2)[0].shares.tolist()

    assert len(set(shares(Beta(1, folded=False)))) == 1
    assert len(set(each := shares(Beta(1, folded=False, per_pair=True)))) == len(each) > 1
    assert set(shares(Constant(0.2))) == {0.2}


def test_random_order_keeps_the_partners_and_crosses_the_sets():
    pairer = SelfEvolution(SHARES, "random", "per_stage", "overall")
    found = updates(pairer, evidence([3, -1, 2, 0]), 20)
    assert all(pairs.partners.tolist() == ((pairs.anchors + 2) % 4).tolist() for pairs in found)
    assert any(pairs.anchors[0] % 2 != pairs.anchors[1] % 2 for pairs in found)


@pytest.mark.parametrize(
    ("split", "sets", "logged"),
    [
        ("overall", [{0, 1}, {2, 3}], ["The hard set has 0 of 0, 2 of 1."]),
        ("within_classes", [{0, 3}, {1, 2}], []),
    ],
)
def test_a_model_that_leans_to_one_class_makes_the_other_class_hard(split, sets, logged, caplog):
    labels = np.array([0, 0, 1, 1])
    known = evidence([4, 3, 2, 1])._replace(targets=np.eye(2)[labels], strata=labels)
    pairer = PAIRINGS["se"].build(SHARES, tiny.packaged_config("demo", split=split))
    with caplog.at_level("INFO", "semix_jax"):
        assert [set(pairs.anchors) for pairs in updates(pairer, known, 2)] == sets
    assert caplog.messages[-1:] == logged


def similar_and_dissimilar(known):
    (pairs,) = updates(AreaUnderMargin(SHARES), known, 1)
    return pairs.partners.reshape(2, -1)[:, np.argsort(pairs.anchors[:4])].tolist()


def test_aum_splits_by_recorded_margins_and_pairs_across_the_sets():
    # Easy is {0, 1}: the unseen example 1 counts with its final margin of 5.
    known = evidence([-9, 5, 9, 9], margins=[2, np.nan, 1, -1])
    assert similar_and_dissimilar(known) == [[2, 2, 1, 1], [3, 3, 0, 0]]


def test_aum_compares_logit_gradients_beyond_two_classes():
    # Examples 0 and 3 lean to class 1, and 1 and 2 lean to class 2.
    known = evidence([[3, 2, 0], [3, 0, 2], [0, 0, 2], [0, 2, 0]])
    assert similar_and_dissimilar(known) == [[3, 2, 1, 0], [2, 3, 0, 1]]


def test_ses_code_pairs_by_token_ids_within_each_batch():
    # Padded, these are (1, 0), (4, 3), (3, 4) and (1, 9). The model's vectors would pair 0 with 2.
    tokens = [np.array([(id, 0, 1) for id in ids], TOKEN) for ids in ([1], [4, 3], [3, 4], [1, 9])]
    known = evidence([0] * 4, vectors=[[1, 0], [0, 1]] * 2)._replace(tokens=tokens)
    (whole,) = updates(NearestTokenIds(SHARES), known, 1)
    assert dict(zip(whole.anchors, whole.partners, strict=True)) == {0: 1, 1: 2, 2: 1, 3: 2}
    for pairs in updates(NearestTokenIds(SHARES), known, 6, size=2):
        assert list(pairs.partners) == list(pairs.anchors[::-1])


def test_even_lengths_take_each_row_once_a_pass_in_batches_of_like_size():
    lengths = np.random.default_rng(0).integers(5, 100, 150)
    known = evidence([0] * 150)._replace(tokens=[np.zeros(n, TOKEN) for n in lengths])
    found = [pairs.anchors for pairs in updates(even_lengths, known, 20, size=16)]
    for one_pass in (found[:10], found[10:]):
        assert sorted(np.concatenate(one_pass)) == list(range(150))
    assert {*found[0]} not in map(set, found[10:])
    totals = [lengths[rows].sum() for rows in found]
    assert np.std(totals) < 0.03 * np.mean(totals)  # That of shuffled batches is 0.13.

import numpy as np
import pytest

from semix_jax.classifier.stats import cascade
from semix_jax.targets import MultiLabel, SingleLabel

TWO = SingleLabel((0, 1))


def test_a_text_takes_the_first_exit_that_it_can_and_blends_just_short_of_it():
    exits = [cascade.Exit(2.0, [1.0, 0.0], 10.0, 0.5), cascade.Exit(1.0, [0.0, 0.0], 5.0, 0.5)]
    # The first exit sees margins of 11, 9, 3 and 3, and the second of 6, 5, 7 and 2.
    first, second, third = (
        [[x, 0.0] for x in own] for own in ([5, 4, 1, 1], [1, 1, 6, 1], [-9] * 4)
    )
    found = cascade.logits(TWO, exits, [np.array(own) for own in (first, second, third)])
    np.testing.assert_allclose(found[:, 0], [11, (9 + 5) / 2, 7, -7])


def test_leads_are_margins_of_the_own_answer_or_of_another():
    logits = np.array([[3.0, 1.0, -2.0]])
    assert SingleLabel((0, 1, 2)).lead(logits) == 2
    assert SingleLabel((0, 1, 2)).lead(logits, np.array([[False, False, True]])) == -5
    assert MultiLabel((0, 1, 2)).lead(logits) == 1
    assert MultiLabel((0, 1, 2), 1 / (1 + np.e**1.5)).lead(logits) == pytest.approx(0.5)


@pytest.mark.parametrize("target", [TWO, SingleLabel((*range(6),)), MultiLabel((0, 1, 2))])
def test_most_texts_exit_early_and_few_answers_change(target):
    rng = np.random.default_rng(0)
    shared = 2 * rng.normal(size=(3000, len(target.classes)))
    by_view = shared + 0.3 * rng.normal(size=(3, *shared.shape))
    exits, new = cascade.exits(target, by_view[:, :200]), by_view[:, 200:]
    early, whole = (target.predict(x) for x in (cascade.logits(target, exits, new), new.sum(0)))
    share_left = np.mean(exits[0](target, new[0])[1] < 1)
    assert share_left < 0.6 and exits[0].share_left == pytest.approx(share_left, abs=0.1)
    assert np.mean((early.chosen != whole.chosen).any(axis=1)) < 0.01
    assert early.confidence.mean() == pytest.approx(whole.confidence.mean(), abs=0.02)


def test_no_text_exits_on_a_view_that_says_nothing_of_the_others():
    by_view = np.random.default_rng(0).normal(size=(2, 500, 2)) * [[[0.1]], [[3]]]
    assert cascade.exits(TWO, by_view)[0].share_left == 1
    assert cascade.exits(TWO, by_view[:, :9]) == []

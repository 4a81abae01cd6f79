"""What holds for every mixer."""

import dataclasses
import re
from pathlib import Path

import jax
import numpy as np
import pytest

from semix_jax.encoders.layers.dropout import NO_DROPOUT
from semix_jax.mixers import MIXERS
from semix_jax.mixers.base import Mixer
from semix_jax.pairing.base import Pairs
from tests.support import plain, tiny

ANCHORS = np.arange(6)
apply = jax.jit(
    lambda mixer, model, batch, key: mixer(model, batch, key, key.fold(1)), static_argnums=0
)


@dataclasses.dataclass
class Case:
    mixer: Mixer
    model: object
    corpus: object

    def run(self, partners, shards=1, dropout=False):
        """Returns the logits of originals and mixtures, and the shares, in the anchors' order."""
        inputs = tiny.inputs(self.corpus, self.mixer, Pairs.of(ANCHORS, partners, 0.6), shards, 3)
        mixtures = inputs.batch.mixtures
        mixed = apply(self.mixer, self.model, inputs.batch, inputs.key if dropout else NO_DROPOUT)
        slots = np.flatnonzero(inputs.mixture_weights)
        slots = slots[np.argsort(mixtures.texts.packing.ranks[slots])]
        originals = mixed.original_logits[mixtures.anchors[slots]]
        return originals, mixed.logits[slots], mixed.shares[slots]


def documented_mixer(setting):
    """Builds the example in the docs."""
    guide = (Path(__file__).parents[2] / "docs/own-methods.md").read_text("utf-8")
    names = {}
    exec(re.search("<<'END'\n(.*?)END", guide, re.DOTALL)[1], names)
    return names["Halves"]()


@pytest.fixture(scope="module", params=[*MIXERS, "documented"])
def case(request, tiny_bert):
    backbone = tiny.backbone(tiny_bert)
    mixer = MIXERS.get(request.param, documented_mixer)(tiny.setting(backbone))
    return Case(mixer, tiny.model(backbone), tiny.corpus(backbone.tokenizer, pairs=True))


def test_its_own_partner_leaves_an_anchor_unmixed(case):
    originals, mixed, shares = case.run(ANCHORS)
    np.testing.assert_allclose(originals, plain.logits(case.model, case.corpus.tokens), atol=1e-5)
    np.testing.assert_allclose(mixed, originals, atol=1e-5)
    np.testing.assert_array_equal(shares, 1)


def test_a_partner_changes_the_mixture_and_not_the_original(case):
    originals, mixed, shares = case.run(np.roll(ANCHORS, 1))
    np.testing.assert_allclose(originals, case.run(ANCHORS)[0], atol=1e-5)
    assert (np.abs(mixed - originals).max(axis=1) > 1e-4).all()
    assert ((shares > 0) & (shares < 1)).all()
    assert np.allclose(shares, 0.6) == (case.mixer.shares is not None)


@pytest.mark.full
def test_shards_change_nothing_under_dropout(case):
    one, four = (case.run(np.roll(ANCHORS, 1), shards, dropout=True) for shards in (1, 4))
    for found, expected in zip(four, one, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("name", MIXERS)
def test_equal_mixers_can_share_an_executable(name, tiny_bert):
    assert len({MIXERS[name](tiny.setting(tiny.backbone(tiny_bert))) for _ in range(2)}) == 1

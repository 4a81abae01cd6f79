from types import SimpleNamespace

import jax
import numpy as np
import optax

from semix_jax.inference import infer
from semix_jax.studies import surface
from tests.support import tiny


def test_each_filter_of_a_direction_is_as_long_as_the_models(tiny_bert):
    model = tiny.model(tiny.backbone(tiny_bert))
    drawn = surface.direction(model, np.random.default_rng(0))
    for pick, axis in [(lambda m: m.head.kernel, 0), (lambda m: m.encoder.word_table.embedding, 1)]:
        own, new = (np.asarray(pick(each)[...]) for each in (model, drawn))
        np.testing.assert_allclose(*(np.linalg.norm(x, axis=axis) for x in (own, new)), rtol=1e-4)
        assert not np.allclose(own, new)
    assert not any(leaf.any() for leaf in jax.tree.leaves(drawn) if leaf.ndim == 1)


def test_the_centre_is_the_models_own_loss(tiny_bert):
    backbone = tiny.backbone(tiny_bert)
    model, rows = tiny.model(backbone), tiny.corpus(backbone.tokenizer)
    setup, data = SimpleNamespace(mesh=tiny.one_device()), SimpleNamespace(seed=0, corpus=rows)
    points = list(surface.measure(3, setup, data, model))
    logits = infer(model, rows.tokens, setup.mesh).logits
    plain = optax.softmax_cross_entropy(logits, rows.targets * 1.0).mean()
    assert (points[4]["a"], points[4]["b"]) == (0, 0)
    np.testing.assert_allclose(points[4]["loss"], plain, atol=1e-4)
    assert len({point["loss"] for point in points}) == 9

import numpy as np
import pytest

from benchmarks import fewshot
from semix_jax.classifier import fit
from semix_jax.classifier.presets import PRESETS, Preset, Settings, View
from semix_jax.data.labels import Row
from tests.support import tiny


@pytest.mark.full
def test_kept_states_give_the_classifiers_probabilities(tiny_bert, monkeypatch):
    views = View(tiny_bert, layers=1, updates=4), View(tiny_bert, at_mask=True)
    monkeypatch.setitem(PRESETS, "both", Preset(views, views))
    texts = [(text,) for text in tiny.SENTENCES[:12]]
    scorer = fewshot.Scorer(texts)
    for classes in (2, 3):
        rows = [Row(number, text, number % classes) for number, text in enumerate(texts[:6])]
        ensemble = fit.fit(rows, Settings("both"))
        fast, plain = scorer(ensemble, rows), ensemble.read(texts)
        np.testing.assert_allclose(fast[0].probabilities, plain[0].probabilities, atol=1e-5)
        np.testing.assert_allclose(fast[1], plain[1], atol=1e-4)


def test_the_table_averages_whole_sets_of_splits():
    lines = [
        {"variant": "fast", "task": task, "split": split, "accuracy": score, "macro_f1": 0.1}
        for task, split, score in [("a", 0, 0.5), ("a", 1, 0.7), ("a", 2, 0), ("b", 0, 1)]
    ]
    table = fewshot.table(lines, {"F": ("fast", 2)}, ["a", "b"])
    assert "| a | 60.0 (10.0) |\n| b | nan (nan) |\n| **Mean** | nan" in table

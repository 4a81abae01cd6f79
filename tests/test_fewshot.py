import numpy as np
import pytest

from benchmarks import fewshot
from semix_jax.classifier import fit
from semix_jax.classifier.model.settings import Settings
from semix_jax.classifier.presets import PRESETS, Preset
from semix_jax.classifier.views.view import View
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


def test_the_table_gives_means_and_paired_gains():
    scores = {"old": [0.5, 0.7, 0.9, 0.9], "new": [0.51, 0.73, 0.91, 0.93]}
    lines = [
        {
            "variant": name,
            "task": "ab"[at // 2],
            "split": at % 2,
            "accuracy": score,
            "macro_f1": 0.1,
        }
        for name, own in scores.items()
        for at, score in enumerate(own)
    ]
    # The gains 1, 3, 1, 3 have a standard error of 0.577, and t is 3.18.
    assert fewshot.table(lines, ["old", "new"]).splitlines()[2:] == [
        "| a | 60.0 (10.0) | 62.0 (10.0) |",
        "| b | 90.0 (10.0) | 92.0 (10.0) |",
        "| **Mean** | 75.0 (10.0) | 77.0 (10.0) |",
        "| Gain | +0.0 ± 0.0 | +2.0 ± 1.8 |",
    ]

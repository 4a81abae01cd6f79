import numpy as np
import pytest

from semix_jax import Classifier
from semix_jax.classifier import presets
from semix_jax.classifier.model.settings import Settings
from semix_jax.classifier.views import finetune
from semix_jax.data.examples import Examples
from semix_jax.runtime.devices import data_mesh
from semix_jax.targets import SingleLabel
from semix_jax.training.trainer import Trainer
from tests.support import tiny

WORDS = [word for word in tiny.VOCABULARY if word.isalpha()]


def texts_of(count, seed):
    """A text is of class 1 if it has the first word."""
    rng, labels = np.random.default_rng(seed), np.arange(count) % 2
    texts = [[*rng.choice(WORDS[1:40], 7 - label), *WORDS[:label]] for label in labels]
    return [" ".join(rng.permutation(text)) for text in texts], labels


@pytest.mark.parametrize(
    ("rows", "classes", "layers"), [(99, 2, 4), (100, 2, 12), (770, 77, 4), (1540, 77, 12)]
)
def test_more_layers_are_trained_once_there_are_many_rows_of_each_class(rows, classes, layers):
    targets = np.eye(classes, dtype=bool)[np.arange(rows) % classes]
    texts = [(tiny.SENTENCES[at % 60],) for at in range(rows)]
    train = Examples(texts, SingleLabel((*range(classes),)), targets, np.ones(rows))
    assert [view.layers for view in presets.choose_views(Settings(), train)] == [layers, 0, 0]


def test_with_many_rows_the_final_model_goes_on_from_the_fold(tiny_bert, one_device, monkeypatch):
    fits, fit_each = [], Trainer.fit_each

    def noting(trainer, models):
        fits.append([np.array(models[0].head.kernel[...]), len(trainer.seeds[0].corpus)])
        (model,) = fit_each(trainer, models)
        fits[-1].append(np.array(model.head.kernel[...]))
        return iter([model])

    monkeypatch.setattr(Trainer, "fit_each", noting)
    monkeypatch.setattr(finetune, "MOST_TOKENS", 1)  # One pass.
    model = Classifier("fast", encoder=tiny_bert).fit(*texts_of(1500, 0))
    (start, rows, end), (next_start, all_rows, _) = fits
    assert (rows, all_rows, model.estimate_["rows"]) == (1000, 1500, 500)
    assert np.any(start != end) and np.all(next_start == end)


def test_folds_on_four_devices_give_one_devices_answers(tiny_bert, monkeypatch):
    sizes, fit_each = [], Trainer.fit_each

    def noting(trainer, models):
        sizes.append(len(models))
        return fit_each(trainer, models)

    monkeypatch.setattr(Trainer, "fit_each", noting)
    (texts, labels), (new, _) = texts_of(20, 0), texts_of(30, 1)
    with monkeypatch.context() as patch:  # JAX then reads the texts, as on an accelerator.
        patch.setattr("semix_jax.runtime.accelerators.are_present", lambda: True)
        patch.setattr("semix_jax.runtime.devices.data_mesh", data_mesh)
        on_four = Classifier("fast", encoder=tiny_bert).fit(texts, labels).predict_proba(new)
    monkeypatch.setattr("semix_jax.runtime.devices.data_mesh", tiny.one_device)
    on_one = Classifier("fast", encoder=tiny_bert).fit(texts, labels).predict_proba(new)
    assert sizes == [3, 1, 1, 1, 1, 1]
    np.testing.assert_allclose(on_four, on_one, atol=1e-3)

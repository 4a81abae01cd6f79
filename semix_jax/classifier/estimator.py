"""The classifier as a scikit-learn estimator."""

import os
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from semix_jax.classifier import arguments, audit, fitting, folder, suggestions
from semix_jax.classifier.answers import Answerer
from semix_jax.classifier.ensemble import Ensemble, Settings
from semix_jax.classifier.presets import ABSTAIN_RATE, DEFAULT_PRESET, SUGGESTIONS
from semix_jax.data.labels import Text
from semix_jax.runtime import interrupts
from semix_jax.runtime.paths import user_path

_QUIET_TEXTS = 1000  # More get a progress bar.


class Classifier(ClassifierMixin, BaseEstimator):
    """A text classifier that learns from a few examples a class.

    A text is a string or a pair of strings. Texts and labels may come in lists, NumPy arrays,
    or columns of pandas or `datasets`. Bad input raises `ValueError`. In messages and results,
    `row` counts from 1.

    Args:
        preset: `accurate`, `fast` or `paper`.
        seed: fixes the fitted model.
        encoder: a Hub name or a folder, in place of the preset's models.
        method: the training method, in place of `tmix+se`.

    Attributes:
        classes_: the labels, sorted, in the order of `predict_proba`'s columns.
        estimate_: `balanced_accuracy` on held-out training rows, its 90% `interval`, the classes
            most often `confused` and those that `need_examples`; `None` if no row was held out.
    """

    def __init__(
        self,
        preset: str = DEFAULT_PRESET,
        seed: int = 0,
        *,
        encoder: str | os.PathLike[str] | None = None,
        method: str | None = None,
    ):
        self.preset = preset
        self.seed = seed
        self.encoder = encoder
        self.method = method

    @interrupts.never_lost()
    def fit(self, texts: Any, labels: Any) -> Self:
        """Learns from labels that are strings, numbers or booleans."""
        return self._adopt(fitting.fit(arguments.as_rows(texts, labels), self._settings()))

    def predict(self, texts: Any, *, abstain: bool | float = False) -> np.ndarray:
        """Returns each text's likeliest label.

        Args:
            texts: of the kind that it was fitted on.
            abstain: give `None` to novel or unsure texts. A number sets the share of texts like
                the training rows that get `None`, and `True` means 0.1.
        """
        if isinstance(abstain, bool | np.bool_):
            if not abstain:
                likeliest = self.predict_proba(texts).argmax(axis=1)
                return self.classes_[likeliest]
            abstain = ABSTAIN_RATE
        answers = Answerer(self._fitted(), abstain)(*self._to_read(texts))
        return np.array([answer["label"] for answer in answers], object)

    def predict_proba(self, texts: Any) -> np.ndarray:
        """Returns [texts, classes] calibrated probabilities."""
        return self._fitted().read(*self._to_read(texts)).probabilities

    def novelty(self, texts: Any) -> np.ndarray:
        """Returns each text's distance to its nearest training row. Two rows lie about 1 apart."""
        space = self._fitted().recall().space
        return space.nearest(self._ensemble.read(*self._to_read(texts)).vectors).distances[:, 0]

    def explain(self, texts: Any) -> list[list[dict[str, Any]]]:
        """Returns each text's three nearest training rows: `row`, `text`, `label`, `distance`."""
        answers = Answerer(self._fitted(), explain=True)(*self._to_read(texts))
        return [answer["nearest"] for answer in answers]

    def suggest(self, texts: Any, count: int = SUGGESTIONS) -> list[dict[str, Any]]:
        """Returns the texts most worth labelling: `row`, `text`, `suggested`, `confidence`."""
        ensemble, texts = self._fitted(), arguments.as_texts(texts)
        return suggestions.suggest(ensemble, [(range(1, len(texts) + 1), texts)], count)

    def audit(self, texts: Any, labels: Any) -> list[dict[str, Any]]:
        """Returns the rows, hardest first: `row`, `text`, `label`, `suggested`, `difficulty`.

        It needs no `fit`, and changes nothing.
        """
        return audit.audit(arguments.as_rows(texts, labels), self._settings())

    def save(
        self, path: str | os.PathLike[str], *, overwrite: bool = False, keep_texts: bool = True
    ) -> None:
        """Writes a model folder, which holds the training texts unless `keep_texts` is false.

        It replaces an earlier model only with `overwrite`.
        """
        ensemble = self._fitted() if keep_texts else self._fitted().without_texts()
        folder.save(ensemble, user_path(os.fspath(path)), overwrite)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads a folder that `save` or `semix fit` wrote. It needs no network."""
        ensemble = folder.load(user_path(os.fspath(path)))
        return cls(**ensemble.settings._asdict())._adopt(ensemble)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        return tags

    def _settings(self) -> Settings:
        seed = self.seed.item() if isinstance(self.seed, np.generic) else self.seed
        encoder = os.fspath(self.encoder) if self.encoder else None
        return Settings(self.preset, seed, encoder, self.method)

    def _fitted(self) -> Ensemble:
        check_is_fitted(self)
        return self._ensemble

    def _to_read(self, given: Any) -> tuple[list[Text], str | None]:
        """Returns the texts, and the title of a progress bar if they deserve one."""
        texts = arguments.as_texts(given)
        self._ensemble.warn_of_cut(self._ensemble.count_cut(texts))
        return texts, "predict" if len(texts) > _QUIET_TEXTS else None

    def _adopt(self, ensemble: Ensemble) -> Self:
        self._ensemble, self.estimate_ = ensemble, ensemble.estimate()
        # scikit-learn's metrics take numbers only in numeric arrays.
        kinds = set(map(type, ensemble.classes))
        is_numeric = len(kinds) == 1 and str not in kinds
        self.classes_ = np.array(ensemble.classes, None if is_numeric else object)
        return self

"""The classifier as a scikit-learn estimator."""

import os
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from semix_jax.classifier import arguments, fitting, folder
from semix_jax.classifier.ensemble import Ensemble, Settings
from semix_jax.classifier.presets import DEFAULT_PRESET
from semix_jax.paths import user_path

_QUIET_TEXTS = 1000  # More get a progress bar.


class Classifier(ClassifierMixin, BaseEstimator):
    """A text classifier that learns from a few examples a class.

    A text is a string or a pair of strings. Texts and labels may come in lists, NumPy arrays,
    or columns of pandas or `datasets`. Bad input raises `ValueError`.

    Args:
        preset: `accurate`, `fast` or `paper`.
        seed: fixes the fitted model.
        encoder: a Hub name or a folder, in place of the preset's models.
        method: the training method, in place of `tmix+se`.

    Attributes:
        classes_: the labels, sorted, in the order of `predict_proba`'s columns.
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

    def fit(self, texts: Any, labels: Any) -> Self:
        """Learns from labels that are strings, numbers or booleans."""
        seed = self.seed.item() if isinstance(self.seed, np.generic) else self.seed
        encoder = os.fspath(self.encoder) if self.encoder else None
        settings = Settings(self.preset, seed, encoder, self.method)
        return self._adopt(fitting.fit(arguments.as_rows(texts, labels), settings))

    def predict(self, texts: Any) -> np.ndarray:
        """Returns each text's likeliest label."""
        likeliest = self.predict_proba(texts).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, texts: Any) -> np.ndarray:
        """Returns [texts, classes] probabilities."""
        check_is_fitted(self)
        texts = arguments.as_texts(texts)
        self._ensemble.warn_of_cut(self._ensemble.count_cut(texts))
        return self._ensemble.probabilities(texts, "predict" if len(texts) > _QUIET_TEXTS else None)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes a model folder. It replaces an earlier model only with `overwrite`."""
        check_is_fitted(self)
        folder.save(self._ensemble, user_path(os.fspath(path)), overwrite)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads a folder that `save` or `semix fit` wrote. It needs no network."""
        ensemble = folder.load(user_path(os.fspath(path)))
        return cls(**ensemble.settings._asdict())._adopt(ensemble)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        return tags

    def _adopt(self, ensemble: Ensemble) -> Self:
        self._ensemble = ensemble
        # scikit-learn's metrics take numbers only in numeric arrays.
        kinds = set(map(type, ensemble.classes))
        is_numeric = len(kinds) == 1 and str not in kinds
        self.classes_ = np.array(ensemble.classes, None if is_numeric else object)
        return self

"""The classifier as a scikit-learn estimator."""

import os
from collections.abc import Mapping, Sequence, Set
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from semix_jax.classifier import audit, fit, storage, suggest
from semix_jax.classifier.model import Ensemble
from semix_jax.classifier.presets import ABSTAIN_RATE, DEFAULT_PRESET, SUGGESTIONS, Settings
from semix_jax.data.labels import Row, Text
from semix_jax.data.tables.cells import text_of
from semix_jax.data.tables.rows import labelled_row
from semix_jax.errors import UsageError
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
        class_names: the names of the labels 0, 1, 2 and so on, which help as string labels do.
            `cross_val_predict` turns labels into such numbers, in sorted order.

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
        class_names: Sequence[str] | None = None,
    ):
        self.preset = preset
        self.seed = seed
        self.encoder = encoder
        self.method = method
        self.class_names = class_names

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learns from the texts `X` and their labels `y`: strings, numbers or booleans.

        `sample_weight` says how much each row counts among those of its class. 0 leaves it out.
        """
        rows = as_rows(X, y)
        return self._adopt(fit.fit(rows, self._settings(), _as_weights(sample_weight, len(rows))))

    def predict(self, X: Any, *, abstain: bool | float = False) -> np.ndarray:
        """Returns each text's likeliest label.

        Args:
            X: texts of the kind that it was fitted on.
            abstain: give `None` to novel or unsure texts. A number sets the share of texts like
                the training rows that get `None`, and `True` means 0.1.
        """
        ensemble = self._fitted()
        if isinstance(abstain, bool | np.bool_):
            if not abstain:
                chosen = ensemble.read(*self._to_read(X))[0].chosen
                return np.array(ensemble.target.decode(chosen), self.classes_.dtype)
            abstain = ABSTAIN_RATE
        answers = ensemble.answers(*self._to_read(X), limits=ensemble.held_out.limits(abstain))
        return np.array([answer[ensemble.target.key] for answer in answers], object)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Returns [texts, classes] calibrated probabilities."""
        return self._fitted().read(*self._to_read(X))[0].probabilities

    def novelty(self, texts: Any) -> np.ndarray:
        """Returns each text's distance to its nearest training row. Two rows lie about 1 apart."""
        return self._fitted().index.novelty(self._ensemble.read(*self._to_read(texts))[1])

    def explain(self, texts: Any) -> list[list[dict[str, Any]]]:
        """Returns each text's three nearest training rows: `row`, `text`, `label`, `distance`."""
        answers = self._fitted().answers(*self._to_read(texts), explain=True)
        return [answer["nearest"] for answer in answers]

    def suggest(self, texts: Any, count: int = SUGGESTIONS) -> list[dict[str, Any]]:
        """Returns the texts most worth labelling: `row`, `text`, `suggested`, `confidence`."""
        ensemble, texts = self._fitted(), as_texts(texts)
        return suggest.suggest(ensemble, [(range(1, len(texts) + 1), texts)], count)

    def audit(self, texts: Any, labels: Any) -> list[dict[str, Any]]:
        """Returns the rows, hardest first: `row`, `text`, `label`, `suggested`, `difficulty`.

        It needs no `fit`, and changes nothing.
        """
        return audit.audit(as_rows(texts, labels), self._settings())

    def save(
        self, path: str | os.PathLike[str], *, overwrite: bool = False, keep_texts: bool = False
    ) -> None:
        """Writes a model folder, which holds the training texts only with `keep_texts`.

        It replaces an earlier model only with `overwrite`.
        """
        ensemble = self._fitted() if keep_texts else self._fitted().without_texts()
        storage.save(ensemble, user_path(os.fspath(path)), overwrite)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads a folder that `save` or `semix fit` wrote. It needs no network."""
        ensemble = storage.load(user_path(os.fspath(path)))
        return cls(**ensemble.settings._asdict())._adopt(ensemble)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.string = tags.input_tags.one_d_array = True
        return tags

    def _settings(self) -> Settings:
        seed = self.seed.item() if isinstance(self.seed, np.generic) else self.seed
        encoder = os.fspath(self.encoder) if self.encoder else None
        names = None if self.class_names is None else _items(self.class_names, "class names")
        return Settings(self.preset, seed, encoder, self.method, names)

    def _fitted(self) -> Ensemble:
        check_is_fitted(self)
        return self._ensemble

    def _to_read(self, given: Any) -> tuple[list[Text], str | None]:
        """Returns the texts, and the title of a progress bar if they deserve one."""
        texts = as_texts(given)
        self._ensemble.warn_of_cut(self._ensemble.count_cut(texts))
        return texts, "predict" if len(texts) > _QUIET_TEXTS else None

    def _adopt(self, ensemble: Ensemble) -> Self:
        self._ensemble, self.estimate_ = ensemble, ensemble.estimate()
        classes = ensemble.target.classes
        # scikit-learn's metrics take numbers only in numeric arrays.
        kinds = set(map(type, classes))
        is_numeric = len(kinds) == 1 and str not in kinds
        self.classes_ = np.array(classes, None if is_numeric else object)
        return self


def as_texts(texts: Any) -> list[Text]:
    return [text_of(sides, number) for number, sides in enumerate(_sides(texts), 1)]


def as_rows(texts: Any, labels: Any) -> list[Row]:
    is_one_column = getattr(labels, "shape", ())[1:] == (1,)
    texts, labels = _sides(texts), _items(labels, "labels")
    labels = [label for (label,) in labels] if is_one_column else labels
    if len(texts) != len(labels):
        raise UsageError(
            f"There are {len(texts)} texts and {len(labels)} labels. Give one label a text."
        )
    # A label keeps its outer spaces, so that predictions compare equal to what was given.
    return [
        labelled_row(number, sides, label)._replace(label=label)
        for number, (sides, label) in enumerate(zip(texts, labels, strict=True), 1)
    ]


def _as_weights(given: Any, rows: int) -> np.ndarray | None:
    if given is None:
        return None
    weights = np.asarray(given)
    if (
        weights.shape != (rows,)
        or weights.dtype.kind not in "biuf"
        or not (np.isfinite(weights) & (weights >= 0)).all()
    ):
        raise UsageError(f"sample_weight must be {rows} numbers, one a text and none below zero.")
    if not weights.any():
        raise UsageError("Every sample weight is zero. Give some rows a weight above zero.")
    return weights.astype(float)


def _sides(texts: Any) -> list[list[Any]]:
    rows = [item if isinstance(item, list) else [item] for item in _items(texts, "texts")]
    for number, sides in enumerate(rows, 1):
        if len(sides) not in (1, 2) or len(sides) != len(rows[0]):
            raise UsageError(
                f"Row {number} holds {len(sides)} text(s). Give all single strings, or all pairs."
            )
        if len(sides) == 2 and any(
            isinstance(side, int | float) and np.isfinite(float(side)) for side in sides
        ):
            raise UsageError(f"Row {number} pairs a text with a number. Give only the texts.")
    return rows


def _items(values: Any, role: str) -> list[Any]:
    """Refuses what would iterate as something else: characters, keys, or in no order."""
    if isinstance(values, str | bytes | Mapping | Set) or not np.iterable(values):
        raise UsageError(
            f"The {role} are one {type(values).__name__}. Give a list, such as ['a', 'b']."
        )
    return list(map(_plain, _from_pandas(values) if hasattr(values, "isna") else values))


def _from_pandas(values: Any) -> np.ndarray:
    """A frame would iterate as its headers, and pandas has its own missing values."""
    return values.astype(object).where(values.notna(), None).to_numpy()


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple | np.ndarray) and np.iterable(value):
        return list(map(_plain, value))
    return value.tolist() if hasattr(value, "tolist") else value

"""The classifier as a scikit-learn estimator."""

import os
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from semix_jax.classifier import audit, count, fit, suggest
from semix_jax.classifier.model import storage
from semix_jax.classifier.model.ensemble import Ensemble
from semix_jax.classifier.model.settings import ABSTAIN_RATE, DEFAULT_PRESET, SUGGESTIONS, Settings
from semix_jax.classifier.ship import distill, export
from semix_jax.config import own_code
from semix_jax.data import arrays, pool
from semix_jax.data.labels import Label, Row, Text, class_finder, label_key, labels_of
from semix_jax.errors import UsageError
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
        class_names: the names of the labels 0, 1, 2 and so on, which help as string labels do.
            `cross_val_predict` turns labels into such numbers, in sorted order.
        classes: their names, or a mapping from names to descriptions. They need no examples.
        class_mix: how common the classes are, in place of the estimate: `even`, `labelled`, a
            mapping from classes to shares, or shares in the order of `classes_`.

    Attributes:
        classes_: the labels, sorted, in the order of `predict_proba`'s columns.
        class_mix_: the share of each class that the model decides by, in that order.
        estimate_: `balanced_accuracy` (with several labels a text, `micro_f1`) on held-out
            training rows, its 90% `interval`, the classes most often `confused` and those that
            `need_examples`; `None` if no row was held out. It is `provisional` unless those rows
            are checks, which also give the plain `accuracy`.
        agreement_: after `distill`, the share of the texts kept aside on which the student gave
            its teacher's answer; otherwise `None`.
    """

    def __init__(
        self,
        preset: str = DEFAULT_PRESET,
        seed: int = 0,
        *,
        encoder: str | os.PathLike[str] | None = None,
        method: str | None = None,
        class_names: Sequence[str] | None = None,
        classes: Sequence[Label] | Mapping[Any, str] | None = None,
        class_mix: str | Sequence[float] | Mapping[Any, float] | None = None,
    ):
        self.preset = preset
        self.seed = seed
        self.encoder = encoder
        self.method = method
        self.class_names = class_names
        self.classes = classes
        self.class_mix = class_mix

    @interrupts.never_lost()
    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        unlabelled: Any = None,
        picked: Any = None,
        checked: Any = None,
    ) -> Self:
        """Learns from the texts `X` and their labels `y`.

        Args:
            X: the texts.
            y: strings, numbers or booleans. For several labels a text, a list of them for each
                text, or a [texts, classes] matrix of 0 and 1. `None`, NaN or a blank string leaves
                a text unlabelled. With `classes`, no text needs a label.
            sample_weight: how much each row counts among those of its class. 0 leaves it out.
            unlabelled: more texts to learn from.
            picked: for each row, whether it was labelled because of a model's answer, as
                corrections and suggested rows are. Such rows teach the model but do not test it.
            checked: for each row, whether it was drawn at random from the texts to come. From
                20 such rows on, they alone calibrate the model and estimate its accuracy.
        """
        settings, X = self._settings(), arrays.as_list(X, "texts")
        names = [name for name, _ in settings.classes or ()]
        rows, columns = arrays.as_rows(X, y, names or None)
        if not (rows or names):
            raise UsageError("There are 0 labelled rows. Give labels, or Classifier(classes=...).")
        if columns and None in (found := list(map(class_finder(columns), names))):
            raise UsageError(
                f"The labels have no column for {names[found.index(None)]!r}. Add one."
            )
        weights, checks = (
            arrays.as_weights(sample_weight, len(X)),
            arrays.as_checks(checked, rows, len(X)),
        )
        flags = np.c_[arrays.as_flags(picked, len(X), "picked"), checks].tolist()
        rows = [Row(row.number, row.text, row.label, *flags[row.number - 1]) for row in rows]

        texts = [t for at, t in enumerate(arrays.as_texts(X)) if weights is None or weights[at]]
        texts += [] if unlabelled is None else arrays.as_texts(unlabelled)
        others = pool.sample(texts, rows, settings.seed)  # It leaves out those with a label.
        weights = None if weights is None else weights[[row.number - 1 for row in rows]]
        return self._adopt(fit.fit(rows, settings._replace(columns=columns), weights, others))

    def predict(self, X: Any, *, abstain: bool | float = False) -> np.ndarray:
        """Returns each text's label or labels, in the form that `fit` was given.

        Args:
            X: texts of the kind that it was fitted on.
            abstain: give `None` to novel or unsure texts, and a label or a list to the others. A
                number sets the share of texts like the training rows that get `None`, and `True`
                means 0.1.
        """
        ensemble, target = self._fitted(), self._ensemble.target
        if abstain is not False and abstain is not np.False_:
            rate = ABSTAIN_RATE if isinstance(abstain, bool | np.bool_) else abstain
            answers = ensemble.answers(*self._to_read(X), limits=ensemble.evidence.limits(rate))
            return np.fromiter((answer[target.key] for answer in answers), object)
        chosen = ensemble.read(*self._to_read(X))[0].chosen
        if ensemble.settings.columns:
            return self._by_column(chosen).astype(int)
        kind = object if target.is_multi_label else self.classes_.dtype
        return np.fromiter(target.decode(chosen), kind)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Returns [texts, classes] calibrated probabilities."""
        prediction, _ = self._fitted().read(*self._to_read(X))
        return self._by_column(prediction.probabilities)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Returns the accuracy. With several labels a text, all of a text's must be right."""
        chosen = self._fitted().read(*self._to_read(X))[0].chosen
        rows, _ = arrays.as_rows(X, y, self.classes_.tolist())
        if len(rows) < len(chosen):
            raise UsageError("Some texts have no label to score. Leave them out.")
        classes = self._ensemble.target.classes
        is_right = [
            {*map(label_key, labels_of(row.label))} == {*map(label_key, compress(classes, own))}
            for row, own in zip(rows, chosen, strict=True)
        ]
        return float(np.average(is_right, weights=sample_weight))

    def count(
        self, X: Any, y: Any = None, *, checked: Any = None, by: Any = None
    ) -> dict[str, Any]:
        """Returns how many of the texts each class has, as `semix count --json` does.

        Args:
            X: all the texts, labelled or not.
            y: the labels that you have, with `None` for the other rows.
            checked: for each row, whether it was drawn at random. Without any, there are no bounds.
            by: each row's group, such as its month.
        """
        ensemble, X = self._fitted(), arrays.as_list(X, "texts")
        rows, _ = arrays.as_rows(X, y, self.classes_.tolist())
        labels = {row.number: row.label for row in rows}
        given = [labels.get(number) for number in range(1, len(X) + 1)]
        checks, groups = arrays.as_checks(checked, rows, len(X)), arrays.as_groups(by, len(X))
        return count.count(ensemble, self._to_read(X)[0], given, checks, groups)

    def novelty(self, texts: Any) -> np.ndarray:
        """Returns each text's distance to its nearest training row. Two rows lie about 1 apart."""
        return self._fitted().index.novelty(self._ensemble.read(*self._to_read(texts))[1])

    def explain(self, texts: Any) -> list[list[dict[str, Any]]]:
        """Returns each text's three nearest training rows: `row`, `text`, `label`, `distance`."""
        answers = self._fitted().answers(*self._to_read(texts), explain=True)
        return [answer["nearest"] for answer in answers]

    def suggest(
        self, texts: Any, count: int = SUGGESTIONS, *, like: Any = None, label: Label | None = None
    ) -> list[dict[str, Any]]:
        """Returns the texts most worth labelling: `row`, `text`, `suggested`, `confidence`.

        Args:
            texts: those to choose from.
            count: how many.
            like: choose the texts nearest to this one.
            label: choose those likeliest to be of this class, of which `like` is then an example.
        """
        ensemble, texts = self._fitted(), arrays.as_texts(texts)
        example = None if like is None else arrays.as_texts([like])[0]
        label = label.item() if isinstance(label, np.generic) else label
        return suggest.suggest(ensemble, enumerate(texts, 1), count, example, label)

    def audit(self, texts: Any, labels: Any) -> list[dict[str, Any]]:
        """Returns the rows, hardest first: `row`, `text`, `label`, `suggested`, `difficulty`.

        It needs no `fit`, and changes nothing.
        """
        return audit.audit(arrays.as_rows(texts, labels)[0], self._settings())

    @interrupts.never_lost()
    def distill(
        self,
        texts: Any,
        *,
        encoder: str | os.PathLike[str] | None = None,
        layers: int | None = None,
    ) -> Self:
        """Returns a classifier with one small encoder, which has learnt this one's answers.

        Args:
            texts: unlabelled ones, like those that it will meet.
            encoder: a Hub name or a folder, in place of the usual student.
            layers: how many of its layers to keep. By default, three if those prove enough.
        """
        teacher, numbered = self._fitted(), enumerate(arrays.as_texts(texts), 1)
        drawn = pool.draw(numbered, teacher.settings.seed, distill.MOST_TEXTS)
        name = os.fspath(encoder) if encoder else None
        layers = layers.item() if isinstance(layers, np.generic) else layers
        return self._of(distill.distill(teacher, drawn, name, layers))

    def export(
        self,
        path: str | os.PathLike[str],
        *,
        int8: bool = False,
        texts: Any = None,
        abstain_rate: float = ABSTAIN_RATE,
        overwrite: bool = False,
    ) -> dict[str, Any]:
        """Writes the model as ONNX, with a script that needs only onnxruntime and tokenizers.

        Returns:
            Its size in `megabytes`, and how many `texts` it was tried on: up to 500 of those given,
            or under `int8` some packaged ones. With any, also the `agreement` of its labels with
            this model's, and the largest `difference` in a probability.
        """
        ensemble, tried = self._fitted(), None
        if texts is not None:
            numbered = enumerate(arrays.as_texts(texts))
            drawn = pool.draw(numbered, ensemble.settings.seed, export.MOST_TEXTS)
            tried = [text for _, text in drawn]
        folder = user_path(os.fspath(path))
        return export.export(ensemble, folder, overwrite, int8, abstain_rate, tried)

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
        return cls._of(storage.load(user_path(os.fspath(path))))

    @classmethod
    def _of(cls, ensemble: Ensemble) -> Self:
        options = {name: getattr(ensemble.settings, name) for name in cls().get_params()}
        if own_code.is_own(options["method"] or ""):  # A folder must not choose code to import.
            options["method"] = None
        if described := dict(options["classes"] or ()):
            options["classes"] = described if any(described.values()) else list(described)
        if isinstance(mix := options["class_mix"], list) and mix and isinstance(mix[0], list):
            options["class_mix"] = dict(mix)
        return cls(**options)._adopt(ensemble)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.classifier_tags.multi_label = True
        return tags

    def _settings(self) -> Settings:
        seed = self.seed.item() if isinstance(self.seed, np.generic) else self.seed
        encoder = os.fspath(self.encoder) if self.encoder else None
        names = (
            None if self.class_names is None else arrays.as_list(self.class_names, "class names")
        )
        classes, mix = arrays.as_classes(self.classes), arrays.as_class_mix(self.class_mix)
        return Settings(
            self.preset, seed, encoder, self.method, names, classes=classes, class_mix=mix
        )

    def _fitted(self) -> Ensemble:
        check_is_fitted(self)
        return self._ensemble

    def _to_read(self, given: Any) -> tuple[list[Text], str | None]:
        """Returns the texts, and the title of a progress bar if they deserve one."""
        texts = arrays.as_texts(given)
        self._ensemble.warn_of_cut(self._ensemble.count_cut(texts))
        return texts, "predict" if len(texts) > _QUIET_TEXTS else None

    def _by_column(self, matrix: np.ndarray) -> np.ndarray:
        """Follows a matrix of labels, whose columns may be in any order, or all zero."""
        if not (columns := self._ensemble.settings.columns):
            return matrix
        found = map(class_finder(self._ensemble.target.classes), columns)
        return np.pad(matrix, [(0, 0), (0, 1)])[:, [-1 if at is None else at for at in found]]

    def _adopt(self, ensemble: Ensemble) -> Self:
        self._ensemble, self.estimate_ = ensemble, ensemble.estimate()
        self.agreement_ = ensemble.teacher and ensemble.teacher["agreement"]
        self.class_mix_ = self._by_column(ensemble.class_mix[None])[0]
        classes = ensemble.settings.columns or ensemble.target.classes
        # scikit-learn's metrics take numbers only in numeric arrays.
        kinds = set(map(type, classes))
        is_numeric = len(kinds) == 1 and str not in kinds
        self.classes_ = np.array(classes, None if is_numeric else object)
        return self

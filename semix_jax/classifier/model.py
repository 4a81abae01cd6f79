"""A fitted classifier: encoders whose heads' logits add up, and what it kept of its rows."""

import dataclasses
import functools
import logging
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from etils import epy

from semix_jax.classifier.estimates import Evidence, Limits
from semix_jax.classifier.heads import Linear
from semix_jax.classifier.neighbours import NeighbourIndex
from semix_jax.classifier.presets import Settings
from semix_jax.data.labels import Text, label_name, text_fields
from semix_jax.data.tokenization import tokens
from semix_jax.data.tokenization.passages import Passages
from semix_jax.encoders.checkpoints.saved import SavedEncoder
from semix_jax.errors import UsageError
from semix_jax.onnx import embedder
from semix_jax.runtime import accelerators
from semix_jax.targets import Prediction, Target

with epy.lazy_imports():
    from semix_jax import inference
    from semix_jax.runtime import devices

_log = logging.getLogger(__name__)
NEAREST = 3


class Member(NamedTuple):
    base_model: str
    encoder: SavedEncoder
    parts: tuple[str, ...]  # Of a text. See `passages`.
    head: Linear

    def cuts(self, texts: Sequence[Text]) -> list[bool]:
        if "whole" in self.parts:
            return [tokens.has_two_long_sides(self.encoder.tokenizer, text) for text in texts]
        return tokens.are_cut(self.encoder.tokenizer, texts)


class TrainingRows(NamedTuple):
    numbers: np.ndarray  # In the training file.
    targets: np.ndarray
    neighbours: NeighbourIndex
    texts: Sequence[Text] | None  # Unless they were left out of the model folder.


@dataclasses.dataclass(frozen=True)
class Ensemble:
    settings: Settings
    reads_pairs: bool
    members: tuple[Member, ...]
    rows: TrainingRows
    evidence: Evidence
    class_mix: np.ndarray
    teacher: dict[str, Any] | None = None  # For a student, how it compares. See `distill`.

    @property
    def target(self) -> Target:
        return self.evidence.target

    def read(
        self, texts: Sequence[Text], title: str | None = None
    ) -> tuple[Prediction, list[np.ndarray]]:
        """Returns the prediction, and each member's vectors of the whole texts.

        A title shows progress bars.
        """
        vectors = self.vectors(texts, title)
        return self.predict(vectors), [own[:, 0] for own in vectors]

    def vectors(self, texts: Sequence[Text], title: str | None = None) -> list[np.ndarray]:
        """Returns each member's [texts, parts, width] vectors."""
        self.check_texts(texts)
        vectors = []
        for member, embed in zip(self.members, self._embedders, strict=True):
            passages = Passages.of(member.encoder.tokenizer, texts, member.parts)
            vectors.append(passages.pool(embed(passages.tokens, title)))
        return vectors

    def predict(self, vectors: Sequence[np.ndarray]) -> Prediction:
        scores = [member.head(own) for member, own in zip(self.members, vectors, strict=True)]
        logits = np.sum(scores, axis=0, dtype=float)
        if not np.isfinite(logits).all():
            raise UsageError("The model's weights are damaged. Copy its folder again, or refit it.")
        return self.target.predict(logits)

    def answers(
        self,
        texts: Sequence[Text],
        title: str | None = None,
        *,
        limits: Limits | None = None,
        explain: bool = False,
    ) -> list[dict[str, Any]]:
        """Returns the lines of `semix predict`. A text past the limits gets no label."""
        (probabilities, chosen, confidence), vectors = self.read(texts, title)
        names, key = list(map(label_name, self.target.classes)), self.target.key
        answers = [
            {
                key: label,
                "confidence": float(confidence[row]),
                "probabilities": dict(zip(names, probabilities[row].tolist(), strict=True)),
                "novelty": None,
            }
            for row, label in enumerate(self.target.decode(chosen))
        ]
        if not (explain or len(self.rows.numbers)):
            return answers
        nearest = self.index.nearest(vectors, NEAREST if explain else 1)
        for text, answer, distances, rows in zip(texts, answers, *nearest, strict=True):
            answer["novelty"] = float(distances[0])
            if limits and (not any(text) or limits.exclude(distances[0], answer["confidence"])):
                answer[key] = None
            if explain:
                answer["nearest"] = list(map(self._neighbour, rows, distances))
        return answers

    @property
    def index(self) -> NeighbourIndex:
        if not len(self.rows.numbers):
            raise UsageError("This model kept nothing of its training rows. Fit it again.")
        return self.rows.neighbours

    def estimate(self) -> dict[str, Any] | None:
        return self.evidence.estimate(self.rows.targets.sum(axis=0))

    def without_texts(self) -> "Ensemble":
        return dataclasses.replace(self, rows=self.rows._replace(texts=None))

    def check_texts(self, texts: Sequence[Text]) -> None:
        for size in {len(text) for text in texts}:
            self.check_size(size)

    def check_size(self, sentences: int) -> None:
        if sentences != 1 + self.reads_pairs:
            kinds = ("single texts", "pairs of texts")
            raise UsageError(
                f"The model was fitted on {kinds[self.reads_pairs]}, and these are "
                f"{kinds[not self.reads_pairs]}. Give {kinds[self.reads_pairs]}."
            )

    def count_cut(self, texts: Sequence[Text]) -> int:
        """Counts the texts that some member reads only in part."""
        cut = [member.cuts(texts) for member in self.members]
        return int(np.any(cut, axis=0).sum())

    def warn_of_cut(self, count: int) -> None:
        if count:
            most = min(tokens.max_length(member.encoder.tokenizer) for member in self.members)
            _log.warning("Warning: %d text(s) were truncated to %d tokens.", count, most)

    def _neighbour(self, row: int, distance: float) -> dict[str, Any]:
        numbers, targets, _, texts = self.rows
        return {
            "row": int(numbers[row]),
            **text_fields((None,) * (1 + self.reads_pairs) if texts is None else texts[row]),
            self.target.key: self.target.decode(targets[[row]])[0],
            "distance": float(distance),
        }

    @functools.cached_property
    def _embedders(self) -> list[Callable[[Sequence[np.ndarray], str | None], np.ndarray]]:
        encoders = [member.encoder for member in self.members]
        if accelerators.are_present():
            return [inference.Embedder(each.module(), devices.data_mesh()) for each in encoders]
        return [embedder.Embedder(each) for each in encoders]

    def __getstate__(self) -> dict[str, Any]:
        """Leaves out the embedders, since devices cannot be copied to another process."""
        return {name: value for name, value in vars(self).items() if name != "_embedders"}

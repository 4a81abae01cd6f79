"""A fitted classifier: encoders whose heads' logits add up, and what it kept of its rows."""

import dataclasses
import logging
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from semix_jax.classifier.model.settings import Settings
from semix_jax.classifier.stats import cascade
from semix_jax.classifier.stats.estimates import Evidence, Limits
from semix_jax.classifier.stats.heads import Linear
from semix_jax.classifier.stats.neighbours import NeighbourIndex
from semix_jax.classifier.views.reader import Reader
from semix_jax.data.labels import Text, label_name, text_fields, text_hash
from semix_jax.data.tokenization.windows import max_length
from semix_jax.errors import UsageError
from semix_jax.targets import Prediction, Target

_log = logging.getLogger(__name__)
NEAREST = 3


class Member(NamedTuple):
    base_model: str
    reader: Reader
    head: Linear


class Memory(NamedTuple):
    """The rows from which novelty is measured."""

    numbers: np.ndarray  # In the training file.
    targets: np.ndarray
    neighbours: NeighbourIndex  # Of the first member. Folders before format 5 have every member's.
    texts: Sequence[Text] | None  # Unless they were left out of the model folder.


class Seen(NamedTuple):
    """The texts whose labels the model has learnt, so that no count credits it with them."""

    hashes: np.ndarray  # Those that were held out come first.
    probabilities: np.ndarray  # Theirs, from the folds that held them out.

    @classmethod
    def of(cls, texts: Sequence[Text], probabilities: np.ndarray) -> Self:
        """Takes zeros for the texts that were never held out."""
        was_held_out = probabilities.any(axis=1)
        hashes = np.array(list(map(text_hash, texts)), np.int64)
        return cls(
            np.r_[hashes[was_held_out], hashes[~was_held_out]],
            probabilities[was_held_out].astype(np.float32),
        )


@dataclasses.dataclass(frozen=True)
class Ensemble:
    settings: Settings
    reads_pairs: bool
    members: tuple[Member, ...]
    rows: Memory
    seen: Seen
    evidence: Evidence
    class_mix: np.ndarray
    exits: Sequence[cascade.Exit] = ()  # After each member but the last, or after none.
    teacher: dict[str, Any] | None = None  # For a student, how it compares. See `distill`.

    @property
    def target(self) -> Target:
        return self.evidence.target

    def read(
        self, texts: Sequence[Text], title: str | None = None
    ) -> tuple[Prediction, list[np.ndarray]]:
        """Returns the prediction, and the vectors by which `index` knows the texts.

        A title shows progress bars.
        """
        logits, vectors = self.logits(texts, title)
        return self.predict(logits, vectors), vectors

    def logits(
        self, texts: Sequence[Text], title: str | None = None
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        """Each member reads the texts that have taken no exit. The vectors are as for `read`."""
        self.check_texts(texts)
        by_member = np.zeros((len(self.members), len(texts), len(self.target.classes)))
        waiting, vectors = np.arange(len(texts)), []
        for at, (_, reader, head) in enumerate(self.members):
            own = reader([texts[row] for row in waiting.tolist()], title)
            by_member[at, waiting] = head(own)
            vectors.append(own[:, 0])
            if at < len(self.exits):
                _, share = self.exits[at](self.target, sum(by_member[: at + 1, waiting]))
                waiting = waiting[share < 1]
        if not np.isfinite(by_member).all():
            raise UsageError("The model's weights are damaged. Copy its folder again, or refit it.")
        logits = cascade.logits(self.target, self.exits, list(by_member))
        return logits, vectors[: len(self.rows.neighbours.vectors)]

    def predict(
        self, logits: np.ndarray, vectors: Sequence[np.ndarray], novelty: np.ndarray | None = None
    ) -> Prediction:
        """Takes the texts' novelty too, if it is at hand."""
        probabilities = self.target.predict(logits).probabilities
        if doubt := self.evidence.doubt:
            novelty = self.index.novelty(vectors) if novelty is None else novelty
            probabilities = doubt(probabilities, novelty)
        return self.target.decide(probabilities)

    def answers(
        self,
        texts: Sequence[Text],
        title: str | None = None,
        *,
        limits: Limits | None = None,
        explain: bool = False,
    ) -> list[dict[str, Any]]:
        """Returns the lines of `semix predict`. A text past the limits gets no label."""
        logits, vectors = self.logits(texts, title)
        novelty = self.index.novelty(vectors) if explain or len(self.rows.numbers) else None
        probabilities, chosen, confidence = self.predict(logits, vectors, novelty)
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
        if novelty is None:
            return answers
        for text, answer, own in zip(texts, answers, novelty.tolist(), strict=True):
            answer["novelty"] = own
            if limits and (not any(text) or limits.exclude(own, answer["confidence"])):
                answer[key] = None
        if explain:
            nearest = self.index.nearest(vectors, NEAREST)
            for answer, distances, rows in zip(answers, *nearest, strict=True):
                answer["nearest"] = list(map(self._neighbour, rows, distances))
        return answers

    @property
    def index(self) -> NeighbourIndex:
        if not len(self.rows.numbers):
            raise UsageError("This model kept nothing of its training rows. Fit it again.")
        return self.rows.neighbours

    def estimate(self) -> dict[str, Any] | None:
        return self.evidence.estimate(self.rows.targets)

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
        cut = [member.reader.cuts(texts) for member in self.members]
        return int(np.any(cut, axis=0).sum())

    def warn_of_cut(self, count: int) -> None:
        if count:
            most = min(max_length(member.reader.encoder.tokenizer) for member in self.members)
            _log.warning("Warning: %d text(s) were truncated to %d tokens.", count, most)

    def _neighbour(self, row: int, distance: float) -> dict[str, Any]:
        numbers, targets, _, texts = self.rows
        return {
            "row": int(numbers[row]),
            **text_fields((None,) * (1 + self.reads_pairs) if texts is None else texts[row]),
            self.target.key: self.target.decode(targets[[row]])[0],
            "distance": float(distance),
        }

"""All that is said of a text: its label or none, how sure and how novel, and what it is near."""

import numbers
from collections.abc import Sequence
from typing import Any

from semix_jax.classifier.ensemble import Ensemble
from semix_jax.data.labels import Text, label_name, text_fields
from semix_jax.errors import UsageError

NEAREST = 3


class Answerer:
    def __init__(self, ensemble: Ensemble, abstain: float | None = None, explain: bool = False):
        """Refuses what the model cannot give, before any text is read.

        Args:
            ensemble: the classifier.
            abstain: the share of texts like the training rows that get no label.
            explain: add the nearest training rows.
        """
        self.ensemble, self._explain, self._limits = ensemble, explain, None
        if explain:
            ensemble.recall()
        if abstain is not None:
            if not (isinstance(abstain, numbers.Real) and 0 < abstain < 1):
                raise UsageError(
                    f"The rate of abstaining is {abstain!r}. Give a share between 0 and 1, as 0.1."
                )
            self._limits = ensemble.recall().held_out.limits(float(abstain))

    def __call__(self, texts: Sequence[Text], title: str | None = None) -> list[dict[str, Any]]:
        classes, memory = self.ensemble.classes, self.ensemble.memory
        probabilities, vectors = self.ensemble.read(texts, title)
        names = list(map(label_name, classes))
        answers = [
            {
                "label": classes[chances.argmax()],
                "confidence": float(chances.max()),
                "probabilities": dict(zip(names, chances.tolist(), strict=True)),
                "novelty": None,
            }
            for chances in probabilities
        ]
        if memory is None:
            return answers
        nearest = memory.space.nearest(vectors, NEAREST if self._explain else 1)
        for text, answer, rows, distances in zip(texts, answers, *nearest, strict=True):
            answer["novelty"] = novelty = float(distances[0])
            if self._limits and (
                not any(text) or self._limits.exclude(novelty, answer["confidence"])
            ):
                answer["label"] = None
            if self._explain:
                answer["nearest"] = list(map(self._example, rows, distances))
        return answers

    def _example(self, row: int, distance: float) -> dict[str, Any]:
        memory, sides = self.ensemble.recall(), 1 + self.ensemble.reads_pairs
        return {
            "row": int(memory.numbers[row]),
            **text_fields((None,) * sides if memory.texts is None else memory.texts[row]),
            "label": self.ensemble.classes[memory.labels[row]],
            "distance": float(distance),
        }

"""A fitted classifier: models whose logits add up."""

import dataclasses
import functools
import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.special

from semix_jax.classifier.estimate import estimate
from semix_jax.classifier.memory import Memory
from semix_jax.data import tokens
from semix_jax.data.labels import Label, Text
from semix_jax.encoders.base import Model
from semix_jax.encoders.export import Origin
from semix_jax.errors import UsageError
from semix_jax.pairing.base import Outputs
from semix_jax.runtime.devices import data_mesh
from semix_jax.training.inference import Reader

_log = logging.getLogger(__name__)


class Member(NamedTuple):
    base_model: str
    origin: Origin
    model: Model


class Reading(NamedTuple):
    probabilities: np.ndarray  # [texts, classes]
    vectors: list[np.ndarray]  # For each member, [texts, width].

    @classmethod
    def of(cls, outputs: Sequence[Outputs]) -> "Reading":
        logits = np.sum([each.logits for each in outputs], axis=0, dtype=float)
        return cls(scipy.special.softmax(logits, axis=1), [each.vectors for each in outputs])


class Settings(NamedTuple):
    """What `fit` was asked for."""

    preset: str
    seed: int = 0
    encoder: str | None = None
    method: str | None = None


@dataclasses.dataclass(frozen=True)
class Ensemble:
    settings: Settings
    classes: tuple[Label, ...]
    reads_pairs: bool
    members: tuple[Member, ...]
    memory: Memory | None  # A folder of format 1 has none.

    def read(self, texts: Sequence[Text], title: str | None = None) -> Reading:
        """A title shows progress bars."""
        for size in {len(text) for text in texts}:
            self.check_size(size)
        return Reading.of(
            [
                reader(tokens.tokenize(member.origin.tokenizer, texts), title)
                for member, reader in zip(self.members, self._readers, strict=True)
            ]
        )

    def recall(self) -> Memory:
        if self.memory is None:
            raise UsageError(
                "This model is from a release that kept nothing of the training rows. Fit it again."
            )
        return self.memory

    def estimate(self) -> dict[str, Any] | None:
        memory = self.memory
        return None if memory is None else estimate(memory.held_out, memory.labels, self.classes)

    def without_texts(self) -> "Ensemble":
        return dataclasses.replace(self, memory=self.memory and self.memory._replace(texts=None))

    @functools.cached_property
    def _readers(self) -> list[Reader]:
        return [Reader(member.model, data_mesh()) for member in self.members]

    def __getstate__(self) -> dict[str, Any]:
        """Leaves out the readers, since devices cannot be copied to another process."""
        return {name: value for name, value in vars(self).items() if name != "_readers"}

    def check_size(self, sentences: int) -> None:
        if sentences != 1 + self.reads_pairs:
            kinds = ("single texts", "pairs of texts")
            raise UsageError(
                f"The model was fitted on {kinds[self.reads_pairs]}, and these are "
                f"{kinds[not self.reads_pairs]}. Give {kinds[self.reads_pairs]}."
            )

    def count_cut(self, texts: Sequence[Text]) -> int:
        """Counts the texts that some member reads only in part."""
        cut = [tokens.are_cut(member.origin.tokenizer, texts) for member in self.members]
        return int(np.any(cut, axis=0).sum())

    def warn_of_cut(self, count: int) -> None:
        if count:
            most = min(tokens.max_length(member.origin.tokenizer) for member in self.members)
            _log.warning("Warning: %d text(s) were truncated to %d tokens.", count, most)

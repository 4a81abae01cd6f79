"""What an exported model computes: `Ensemble.answers`, in JAX, for the converter."""

from collections.abc import Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp

from semix_jax.classifier.stats import cascade, neighbours
from semix_jax.classifier.stats.estimates import Doubt, Limits
from semix_jax.encoders.transformers import padded
from semix_jax.encoders.transformers.padded import Arrays, Function, Padded
from semix_jax.targets import TARGETS


def answers(
    encoders: Sequence[Mapping[str, Any]],
    target: dict[str, Any],
    exits: Sequence[Sequence[Any]],
    indexed: int,
    doubt: Sequence[Any] | None,
    limits: Sequence[float] | None,
) -> Function:
    """Returns the function of an ensemble.

    Args:
        encoders: the `suffix` of each one's inputs, and its `architecture`.
        target: its `kind` and its fields.
        exits: the fields of each `Exit`.
        indexed: how many of the encoders measure novelty.
        doubt: the fields of any `Doubt`.
        limits: those of `Limits`, unless the model cannot abstain.
    """
    kind: Any = TARGETS[target.pop("kind")](**target)
    readers = {each["suffix"]: padded.of_saved(**each["architecture"]) for each in encoders}

    def function(inputs: Arrays, weights: Arrays) -> Arrays:
        vectors = []
        for index, (suffix, read) in enumerate(readers.items()):
            batch = {name: inputs[name + suffix] for name in Padded._fields}
            own = {
                name.removeprefix(f"{index}."): weight
                for name, weight in weights.items()
                if name.startswith(f"{index}.")
            }
            windows = read(batch, own)["vectors"]
            vectors.append(_pooled(windows, Padded(**batch), inputs["windows" + suffix]))
        flat = [own.reshape(own.shape[0], own.shape[1] * own.shape[2]) for own in vectors]
        # The weights stand on the left, where quantisation leaves them alone.
        by_view = [
            jnp.matmul(weights[f"kernel.{index}"], own.T).T + weights[f"bias.{index}"]
            for index, own in enumerate(flat)
        ]
        logits = cascade.logits(kind, [cascade.Exit(*each) for each in exits], by_view)
        probabilities = kind.probabilities(logits)
        if limits is None:
            return kind.decide(probabilities)._asdict()
        centres, scales, rows = (weights[name] for name in ("centres", "scales", "rows"))
        points = neighbours.points([own[:, 0] for own in vectors[:indexed]], centres, scales)
        novelty = neighbours.novelty(points, rows, weights.get("foreign", rows[:0]))
        found = kind.decide(Doubt(*doubt)(probabilities, novelty) if doubt else probabilities)
        abstain = Limits(*limits).exclude(novelty, found.confidence)
        return {**found._asdict(), "novelty": novelty, "abstain": abstain}

    return function


def _pooled(vectors: jax.Array, batch: Padded, counts: jax.Array) -> jax.Array:
    """Takes [texts, parts] counts of consecutive windows, and averages those by their tokens."""
    is_word = (batch.attention_mask > 0) & (batch.special_tokens_mask == 0)
    sizes = jnp.maximum(is_word.astype(jnp.float32).sum(axis=1), 1.0)
    ends = jnp.cumsum(counts.ravel(), axis=0)[:, None]
    places = jax.lax.broadcasted_iota(jnp.int32, (1, sizes.shape[0]), 1)
    shares = jnp.where((places < ends) & (places >= ends - counts.ravel()[:, None]), sizes, 0.0)
    means = jnp.matmul(shares, vectors) / shares.sum(axis=1, keepdims=True)
    return means.reshape(*counts.shape, vectors.shape[1])

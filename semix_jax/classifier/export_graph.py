"""What an exported model computes: `Ensemble.answers`, in JAX, for the converter."""

from collections.abc import Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp

from semix_jax.encoders.transformers import padded
from semix_jax.encoders.transformers.padded import Arrays, Function, Padded


def answers(
    encoders: Sequence[Mapping[str, Any]], threshold: float | None, limits: Sequence[float] | None
) -> Function:
    """Returns the function of an ensemble.

    Args:
        encoders: the `suffix` of each one's inputs, and its `architecture`.
        threshold: with several labels a text, the probability from which a class is chosen.
        limits: the most novelty and the least confidence, unless the model cannot abstain.
    """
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
        logits = _product(jnp.concatenate(flat, axis=1), weights["kernel"]) + weights["bias"]
        results = _decided(logits, threshold)
        if limits is None:
            return results
        novelty = _novelty([own[:, 0] for own in vectors], weights)
        abstain = (novelty > limits[0]) | (results["confidence"] < limits[1])
        return {**results, "novelty": novelty, "abstain": abstain}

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


def _decided(logits: jax.Array, threshold: float | None) -> Arrays:
    if threshold is None:
        probabilities = jax.nn.softmax(logits)
        classes = jax.lax.broadcasted_iota(jnp.int32, logits.shape, 1)
        chosen, confidence = classes == logits.argmax(axis=1)[:, None], probabilities.max(axis=1)
    else:
        probabilities = jax.nn.sigmoid(logits)
        chosen = probabilities >= threshold
        confidence = jnp.where(chosen, probabilities, 1 - probabilities).prod(axis=1)
    return {"probabilities": probabilities, "chosen": chosen, "confidence": confidence}


def _novelty(vectors: Sequence[jax.Array], weights: Arrays) -> jax.Array:
    lengths = [jnp.sqrt(jnp.square(own).sum(axis=1, keepdims=True)) for own in vectors]
    units = [own / jnp.maximum(length, 1e-6) for own, length in zip(vectors, lengths, strict=True)]
    points = (jnp.concatenate(units, axis=1) - weights["centres"]) * weights["scales"]
    gaps = jnp.square(weights["rows"]).sum(axis=1) - 2 * _product(points, weights["rows"])
    return jnp.maximum(jnp.square(points).sum(axis=1) + gaps.min(axis=1), 0.0)


def _product(vectors: jax.Array, rows: jax.Array) -> jax.Array:
    """The weights stand on the left, where quantisation leaves them alone."""
    return jnp.matmul(rows, vectors.T).T

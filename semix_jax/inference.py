"""Running an encoder over many texts, with dropout off."""

import collections
import functools
import math
from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh

from semix_jax.data.tokenization.layout import MIN_LENGTH, Capacity, Layout, bucket, power_of_two
from semix_jax.data.tokenization.packing import Texts
from semix_jax.encoders.base import Encoder, Model
from semix_jax.encoders.layers.dropout import NO_DROPOUT
from semix_jax.pairing.base import Outputs
from semix_jax.runtime import devices, exports, progress

# Tokens a device. A CPU is as quick with few, and the last batch then has less padding.
_CPU_TOKENS, _ACCELERATOR_TOKENS = 512, 4096
_TOKENS_A_SLOT = 8
_MANY_TEXTS = 2000  # On a CPU, so many repay the compiling of shapes that fit closely.
_FEWEST_STATES = 8192  # Small data sets then share their executables.


class Embedder:
    """Gives sentence vectors. It keeps the encoder on the devices, so one short text is quick."""

    def __init__(self, encoder: Encoder, mesh: Mesh):
        weights, self._structure = jax.tree.flatten(encoder)
        self._weights, self._mesh = devices.replicate(weights, mesh), mesh
        self._width = encoder.width
        self._by_shape: dict[Hashable, jax.stages.Compiled] = {}

    def __call__(
        self, tokens: Sequence[np.ndarray], title: str | None = None, lane: int | None = None
    ) -> np.ndarray:
        """Returns [texts, width] vectors in the order given. A title shows a progress bar."""
        vectors = np.empty((len(tokens), self._width), np.float32)

        def read(forward: Any, rows: np.ndarray, texts: Texts, slots: np.ndarray) -> int:
            vectors[rows] = np.asarray(forward(self._weights, jax.tree.leaves(texts)))[slots]
            return len(rows)

        # A second batch fills the gaps that the first leaves on a device, which gains an eighth
        # on CPU. Several devices must get their work in one order.
        threads, running = 2 if self._mesh.size == 1 else 1, collections.deque[Future[int]]()
        with progress.bar(title, len(tokens), "text") as bar, ThreadPoolExecutor(threads) as pool:
            for rows, texts, slots in sorted_batches(tokens, self._mesh, lane):
                running.append(pool.submit(read, self._compiled(texts), rows, texts, slots))
                if len(running) > threads:
                    bar.update(running.popleft().result())
            bar.update(sum(job.result() for job in running))
        return vectors

    def _compiled(self, texts: Texts) -> jax.stages.Compiled:
        if (shape := devices.shape_of(texts)) not in self._by_shape:
            encoder = jax.tree.unflatten(self._structure, self._weights)
            lowered = exports.Call(_vectors, encoder, texts, mesh=self._mesh).lower()
            self._by_shape[shape] = lowered.compile(devices.compiler_options(self._mesh) or None)
        return self._by_shape[shape]


def infer(
    model: Model,
    tokens: Sequence[np.ndarray],
    mesh: Mesh,
    title: str | None = None,
    lane: int | None = None,
) -> Outputs:
    """The head runs on the host, so that tasks with other classes share the executables."""
    vectors = Embedder(model.encoder, mesh)(tokens, title, lane)
    kernel, bias = model.head_weights()
    return Outputs(vectors @ kernel + bias, vectors)


def cache_lower_layers(
    encoder: Encoder, tokens: Sequence[np.ndarray], stop: int, mesh: Mesh, title: str | None
) -> tuple[jax.Array, list[np.ndarray]]:
    """Returns a table of the inputs to layer `stop`, and the tokens with its rows for ids."""
    encoder, ends = devices.replicate(encoder, mesh), np.cumsum([len(text) for text in tokens])
    flat = np.concatenate(tokens)
    flat["id"] = np.arange(len(flat))
    cached, states = np.split(flat, ends[:-1]), None
    with progress.bar(title, len(tokens), "text") as bar:
        for rows, texts, slots in sorted_batches(tokens, mesh):
            hidden = np.asarray(_hidden_states(encoder, texts, stop))
            if states is None:
                states = np.zeros((bucket(max(len(flat), _FEWEST_STATES)), hidden.shape[1]), "f4")
            for row, start in zip(rows, np.asarray(texts.packing.starts)[slots], strict=True):
                states[cached[row]["id"]] = hidden[start : start + len(cached[row])]
            bar.update(len(rows))
    return jax.device_put(states, devices.replicated(mesh)), cached


def sorted_batches(
    tokens: Sequence[np.ndarray], mesh: Mesh, lane: int | None = None
) -> Iterator[tuple[np.ndarray, Texts, np.ndarray]]:
    """Batches texts of like length. Yields their rows, the packed texts and their slots.

    Given a `lane`, the length that attention pads to, all texts that fit it take one shape.
    """
    lengths = np.array([len(text) for text in tokens])
    remaining = np.argsort(-lengths, kind="stable")
    size = _CPU_TOKENS if devices.on_cpu(mesh) else _ACCELERATOR_TOKENS
    fits_closely = devices.on_cpu(mesh) and len(tokens) >= _MANY_TEXTS and not lane
    while len(remaining):
        longest = max(int(lengths[remaining[0]]), MIN_LENGTH)
        if fits_closely and longest > MIN_LENGTH:
            room = _one_text_a_lane(2 * size, -(-bucket(longest) // 8) * 8)
        else:
            length = max(lane, bucket(longest)) if lane else power_of_two(longest)
            room = _shared_lanes(size, length)
        # Shards differ by less than one text, so this much always fits.
        budget = room.tokens * mesh.size - longest * (mesh.size - 1)
        slots_left, taken = room.texts * mesh.size, []
        for step in (1, -1):  # The shortest texts fill the gap that the longest leave.
            totals = np.cumsum(lengths[remaining[::step][:slots_left]])
            some, rest = np.split(remaining[::step], [np.searchsorted(totals, budget, "right")])
            taken.append(some)
            remaining, slots_left = rest[::step], slots_left - len(some)
            budget -= lengths[some].sum()
        rows = np.concatenate(taken)

        layout = Layout([tokens[row] for row in rows], mesh.size)
        is_small_job = len(rows) == len(tokens) and not lane
        texts, slots = layout.pack(layout.tight() if is_small_job else room)
        yield rows, devices.shard(texts, mesh), slots


def _shared_lanes(size: int, length: int) -> Capacity:
    """Any two lanes are more than half full between them."""
    size = max(size, 4 * length)
    return Capacity(size, bucket(size // _TOKENS_A_SLOT), length, math.ceil(2 * size / length))


def _one_text_a_lane(size: int, length: int) -> Capacity:
    """The texts are longer than the next lane down."""
    size = max(size, 4 * length)
    texts = bucket(math.ceil(size / (length - max(length // 5, 7))))
    return Capacity(size, texts, length, texts)


@functools.partial(jax.jit, static_argnames="stop")
def _hidden_states(encoder: Encoder, texts: Texts, stop: int) -> jax.Array:
    hidden = encoder.embed(encoder.words(texts.ids), texts, NO_DROPOUT)
    return encoder.layers(hidden, texts.packing, NO_DROPOUT, 0, stop)


def _vectors(encoder: Encoder, texts: Texts, mesh: Mesh) -> jax.Array:
    vectors = encoder.read(_hidden_states(encoder, texts, encoder.depth), texts.packing)
    return jax.lax.with_sharding_constraint(vectors, devices.replicated(mesh))

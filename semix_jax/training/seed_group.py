"""Seeds that train side by side in one step: how many, and where their arrays live."""

import dataclasses
import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from ml_collections import ConfigDict

from semix_jax.errors import UsageError
from semix_jax.runtime.devices import DATA, SEED, TreeT, data_mesh, place, replicate, replicated

# Updating the weights and adding up their gradients take about as long as this many tokens do.
_TOKENS_OF_OVERHEAD = 2048
_USABLE_MEMORY = 0.85  # Evaluation needs some, and some is lost between blocks.


@dataclasses.dataclass(frozen=True)
class SeedGroup:
    """The step is written for one seed, and vectorised over a group.

    A group's trees have a leading axis of seeds, unless its size is 1.

    Attributes:
        mesh: the devices.
        size: a multiple of the mesh's rows. Places without a seed repeat the first seed's work.
        shards_state: whether each row splits weights and optimiser among its devices.
    """

    mesh: Mesh
    size: int = 1
    shards_state: bool = False

    @property
    def shards(self) -> int:
        """The devices that share a batch."""
        return self.mesh.shape[DATA]

    def each(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Applies a function of one seed's trees to the group's."""
        return function if self.size == 1 else jax.vmap(function, spmd_axis_name=SEED)

    def stack(self, trees: Iterable[TreeT]) -> TreeT:
        """Takes the seeds' weights one at a time, so that no device holds them all."""
        trees = iter(trees)
        stacked = next(trees)
        if self.size > 1:
            stacked = _repeat(replicate(stacked, self.mesh), self)
        for index, tree in enumerate(trees, 1):
            stacked = _set(stacked, replicate(tree, self.mesh), index, self)
        return stacked

    def member(self, stacked: TreeT, index: int) -> TreeT:
        """Returns one seed's weights on every device. They may be the group's own arrays."""
        return replicate(stacked, self.mesh) if self.size == 1 else _get(stacked, index, self)

    def join(self, inputs: Sequence[TreeT]) -> TreeT:
        """Stacks the seeds' inputs, on the host."""
        if self.size == 1:
            return inputs[0]
        filled = [*inputs, *[inputs[0]] * (self.size - len(inputs))]
        return jax.tree.map(lambda *leaves: np.stack(leaves), *filled)

    def split(self, outputs: TreeT) -> list[TreeT]:
        """Undoes `join`."""
        if self.size == 1:
            return [outputs]
        return [jax.tree.map(lambda leaf, at=at: leaf[at], outputs) for at in range(self.size)]

    def send(self, inputs: TreeT) -> TreeT:
        return place(inputs, self.input_shardings(inputs))

    def input_shardings(self, inputs: Any) -> Any:
        """Splits each seed's arrays along their leading axis."""
        split, whole = self._sharding(DATA), self._sharding()
        return jax.tree.map(lambda leaf: split if self._shape(leaf) else whole, inputs)

    def state_shardings(self, state: Any) -> Any:
        def sharding(leaf: Any) -> NamedSharding:
            shape = self._shape(leaf)
            even = [axis for axis, size in enumerate(shape) if size % self.shards == 0]
            if self.shards_state and len(shape) > 1 and even:
                return self._sharding(*[None] * even[0], DATA)
            return self._sharding()

        return jax.tree.map(sharding, state)

    def at_rest(self, state: TreeT) -> TreeT:
        """Inside `jit`, lays a tree out as it is kept between steps."""
        return jax.lax.with_sharding_constraint(state, self.state_shardings(state))

    def in_use(self, params: TreeT) -> TreeT:
        """Inside `jit`, gives each device of a row the whole of its seeds' weights."""
        return jax.lax.with_sharding_constraint(params, self._sharding())

    def resized(self, size: int) -> "SeedGroup":
        """Fits a checkpoint's number of seeds to these devices."""
        rows = math.gcd(self.mesh.shape[SEED], size)
        return SeedGroup(data_mesh(list(self.mesh.devices.flat), rows), size, self.shards_state)

    def _shape(self, leaf: Any) -> tuple[int, ...]:
        return np.shape(leaf)[self.size > 1 :]

    def _sharding(self, *axes: str | None) -> NamedSharding:
        return NamedSharding(self.mesh, PartitionSpec(*(SEED,) * (self.size > 1), *axes))


def choose_group(
    devices: Sequence[jax.Device],
    options: ConfigDict,
    seeds: int,
    tokens: float,
    memory: float | None,
    bytes_a_seed: Callable[[SeedGroup], int],
) -> SeedGroup:
    """Spreads seeds over the devices when batches are small, and shares batches when not.

    Args:
        devices: of all hosts.
        options: `config.mesh`. What it sets is followed.
        seeds: how many there are to train.
        tokens: in one batch.
        memory: the bytes of one device; None on CPU, where a device gains nothing by more seeds.
        bytes_a_seed: what one seed takes on each device of a row.
    """
    choices = [rows for rows in range(1, len(devices) + 1) if len(devices) % rows == 0]
    if options.rows and options.rows not in choices:
        raise UsageError(
            f"mesh.rows is {options.rows}, which does not divide the {len(devices)} devices. "
            f"Choose from {', '.join(map(str, choices))}."
        )
    most = min(options.seeds_at_once or seeds, seeds)

    def duration(rows: int) -> float:
        rounds = math.ceil(seeds / min(rows, most))
        return rounds * (tokens * rows / len(devices) + _TOKENS_OF_OVERHEAD)

    def room(rows: int) -> int:
        """The seeds that fit in a row."""
        if options.seeds_at_once or most == 1:
            return math.ceil(most / rows)
        if memory is None:
            return 1
        alone = SeedGroup(data_mesh(devices[: len(devices) // rows]), 1, options.shard_state)
        return int(_USABLE_MEMORY * memory // bytes_a_seed(alone))

    candidates = [options.rows] if options.rows else sorted(choices, key=duration)
    fitting = ((rows, depth) for rows in candidates if (depth := room(rows)))
    rows, depth = next(fitting, (min(candidates), 1))
    groups = math.ceil(seeds / (rows * depth))  # They are made equal, to share executables.
    size = rows * math.ceil(seeds / groups / rows)
    return SeedGroup(data_mesh(devices, rows), size, options.shard_state)


@functools.partial(jax.jit, static_argnames="group")
def _repeat(tree: TreeT, group: SeedGroup) -> TreeT:
    return group.at_rest(jax.tree.map(lambda x: jnp.broadcast_to(x, (group.size, *x.shape)), tree))


@functools.partial(jax.jit, static_argnames="group", donate_argnames="stacked")
def _set(stacked: TreeT, tree: TreeT, index: int, group: SeedGroup) -> TreeT:
    return group.at_rest(
        jax.tree.map(lambda old, new: jnp.where(_only(index, old), new, old), stacked, tree)
    )


@functools.partial(jax.jit, static_argnames="group")
def _get(stacked: TreeT, index: int, group: SeedGroup) -> TreeT:
    tree = jax.tree.map(lambda leaf: leaf.sum(axis=0, where=_only(index, leaf)), stacked)
    return jax.lax.with_sharding_constraint(tree, replicated(group.mesh))


def _only(index: int, stacked: jax.Array) -> jax.Array:
    """A mask, since indexing a split axis would gather every seed's copy on every device."""
    return jnp.expand_dims(jnp.arange(len(stacked)) == index, range(1, stacked.ndim))

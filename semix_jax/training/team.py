"""Seeds that train in one step, and where their arrays live."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from semix_jax.runtime.devices import DATA, SEED, TreeT, place, replicate, replicated


@dataclasses.dataclass(frozen=True)
class Team:
    """A team's trees have a leading axis of seeds, unless its size is 1.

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
        """Applies a function of one seed's trees to the team's."""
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
        """Returns one seed's weights on every device. They may be the team's own arrays."""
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

    def _shape(self, leaf: Any) -> tuple[int, ...]:
        return np.shape(leaf)[self.size > 1 :]

    def _sharding(self, *axes: str | None) -> NamedSharding:
        return NamedSharding(self.mesh, PartitionSpec(*(SEED,) * (self.size > 1), *axes))


@functools.partial(jax.jit, static_argnames="team")
def _repeat(tree: TreeT, team: Team) -> TreeT:
    return team.at_rest(jax.tree.map(lambda x: jnp.broadcast_to(x, (team.size, *x.shape)), tree))


@functools.partial(jax.jit, static_argnames="team", donate_argnames="stacked")
def _set(stacked: TreeT, tree: TreeT, index: int, team: Team) -> TreeT:
    return team.at_rest(
        jax.tree.map(lambda old, new: jnp.where(_only(index, old), new, old), stacked, tree)
    )


@functools.partial(jax.jit, static_argnames="team")
def _get(stacked: TreeT, index: int, team: Team) -> TreeT:
    tree = jax.tree.map(lambda leaf: leaf.sum(axis=0, where=_only(index, leaf)), stacked)
    return jax.lax.with_sharding_constraint(tree, replicated(team.mesh))


def _only(index: int, stacked: jax.Array) -> jax.Array:
    """A mask, since indexing a split axis would gather every seed's copy on every device."""
    return jnp.expand_dims(jnp.arange(len(stacked)) == index, range(1, stacked.ndim))

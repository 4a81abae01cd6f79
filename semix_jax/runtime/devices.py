"""The devices, in rows that each train their own seeds and share those seeds' batches."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

from semix_jax.runtime import hosts

TreeT = TypeVar("TreeT")
SEED, DATA = "seed", "data"


def data_mesh(devices: Sequence[jax.Device] | None = None, rows: int = 1) -> Mesh:
    """A row's devices are neighbours in the list, and so on one host if they can be."""
    grid = np.array(devices or jax.devices()).reshape(rows, -1)
    return Mesh(grid, (SEED, DATA), axis_types=(AxisType.Auto, AxisType.Auto))


def local_part(mesh: Mesh) -> Mesh:
    """This host's devices, for work that it does alone."""
    return data_mesh(mesh.local_devices)


def on_cpu(mesh: Mesh) -> bool:
    return mesh.devices.flat[0].platform == "cpu"


def is_cpu_with_bfloat16(mesh: Mesh) -> bool:
    """Whether it has instructions of its own for bfloat16 products, as far as Linux says."""
    described = Path("/proc/cpuinfo")
    return on_cpu(mesh) and described.exists() and "avx512_bf16" in described.read_text()


def compiler_options(mesh: Mesh) -> dict[str, Any]:
    """Makes a GPU's sums and choice of kernels repeatable, so that a resumed run is exact."""
    if mesh.devices.flat[0].platform != "gpu":
        return {}
    # Without the second, a deterministic scatter adds its rows one at a time.
    return {"xla_gpu_deterministic_ops": True, "xla_gpu_enable_scatter_determinism_expander": True}


def shape_of(inputs: Any) -> Hashable:
    """Is equal for inputs that one executable serves."""
    leaves, structure = jax.tree.flatten(inputs)
    return structure, *map(np.shape, leaves)


def memory_of(mesh: Mesh) -> int | None:
    """Returns the bytes of one accelerator, or None on CPU."""
    return hosts.on_leader(lambda: (mesh.local_devices[0].memory_stats() or {}).get("bytes_limit"))


def replicated(mesh: Mesh) -> NamedSharding:
    return NamedSharding(mesh, PartitionSpec())


def replicate(tree: TreeT, mesh: Mesh) -> TreeT:
    sharding = replicated(mesh)
    return place(tree, jax.tree.map(lambda _: sharding, tree))


def shard(tree: TreeT, mesh: Mesh) -> TreeT:
    """Splits each array's leading axis over all the devices."""
    sharding = NamedSharding(mesh, PartitionSpec((SEED, DATA)))
    return place(tree, jax.tree.map(lambda _: sharding, tree))


def place(tree: TreeT, shardings: Any) -> TreeT:
    """Sends arrays of which every host has the whole."""
    if all(sharding.is_fully_addressable for sharding in jax.tree.leaves(shardings)):
        return jax.device_put(tree, shardings)
    return jax.tree.map(_place_across_hosts, tree, shardings)


def _place_across_hosts(leaf: Any, sharding: NamedSharding) -> jax.Array:
    """`device_put` would first gather every host's copy, to compare them."""
    is_traced = isinstance(leaf, jax.core.Tracer)
    if is_traced or (isinstance(leaf, jax.Array) and not leaf.is_fully_addressable):
        return jax.device_put(leaf, sharding)
    whole = np.asarray(leaf)
    return jax.make_array_from_callback(whole.shape, sharding, whole.__getitem__)

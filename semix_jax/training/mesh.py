"""Where arrays live: batches are split over the devices, and everything else is copied."""

from collections.abc import Sequence
from typing import TypeVar

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

TreeT = TypeVar("TreeT")
_AXIS = "data"


def data_mesh(devices: Sequence[jax.Device] | None = None) -> Mesh:
    return Mesh(np.array(devices or jax.devices()), (_AXIS,), axis_types=(AxisType.Auto,))


def on_cpu(mesh: Mesh) -> bool:
    return mesh.devices.flat[0].platform == "cpu"


def replicated(mesh: Mesh) -> NamedSharding:
    return NamedSharding(mesh, PartitionSpec())


def shard(batch: TreeT, mesh: Mesh) -> TreeT:
    """Splits each array along its leading axis. Scalars go to every device."""
    split = NamedSharding(mesh, PartitionSpec(_AXIS))
    places = jax.tree.map(lambda leaf: split if np.ndim(leaf) else replicated(mesh), batch)
    return jax.device_put(batch, places)

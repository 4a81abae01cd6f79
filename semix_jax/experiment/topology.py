"""TPU slices by name, and stand-ins for their chips that can be compiled for."""

import importlib.util
import math
import os
import re
from typing import TYPE_CHECKING, NamedTuple, Self

from semix_jax.errors import UsageError, first_line

if TYPE_CHECKING:
    import jax


class Generation(NamedTuple):
    compiler_name: str
    cloud_name: str
    axes: int
    cores: int  # A chip's; the cloud's names count these.
    gibibytes: int  # A chip's memory.


GENERATIONS = {
    "v4": Generation("v4", "v4", axes=3, cores=2, gibibytes=32),
    "v5e": Generation("v5e", "v5litepod", axes=2, cores=1, gibibytes=16),
    "v5p": Generation("v5", "v5p", axes=3, cores=2, gibibytes=95),
    "v6e": Generation("v6e", "v6e", axes=2, cores=1, gibibytes=32),
}


class Topology(NamedTuple):
    name: str
    generation: Generation
    grid: tuple[int, ...]

    @classmethod
    def parse(cls, name: str) -> Self:
        match = re.fullmatch(r"(\w+):([1-9]\d?(?:x[1-9]\d?)+)", name)
        if match and (generation := GENERATIONS.get(match[1])):
            grid = tuple(map(int, match[2].split("x")))
            if len(grid) == generation.axes:
                return cls(name, generation, grid)
        raise UsageError(
            f"--topology is {name!r}. Give a generation and its grid of chips, such as v5e:4x4, "
            "v6e:2x4, v4:2x2x1 or v5p:2x2x2."
        )

    @property
    def memory(self) -> int:
        return self.generation.gibibytes * 2**30

    def pretend(self) -> None:
        """Keeps libtpu from asking the cloud about this machine. Call it before importing JAX."""
        if not importlib.util.find_spec("libtpu"):
            raise UsageError('The TPU compiler is missing. On Linux, pip install "jax[tpu]".')
        cores = math.prod(self.grid) * self.generation.cores
        os.environ.update(
            JAX_PLATFORMS="cpu",
            TPU_SKIP_MDS_QUERY="1",
            TPU_ACCELERATOR_TYPE=f"{self.generation.cloud_name}-{cores}",
            TPU_WORKER_HOSTNAMES="localhost",
            TPU_WORKER_ID="0",
            TPU_LOG_DIR="disabled",
            ENABLE_RUNTIME_UPTIME_TELEMETRY="0",
            ALLOW_MULTIPLE_LIBTPU_LOAD="1",
        )

    def devices(self) -> "list[jax.Device]":
        from jax.experimental import topologies

        name = f"{self.generation.compiler_name}:{'x'.join(map(str, self.grid))}"
        options = {"chip_config_name": "megacore"} if self.generation.cores == 2 else {}
        try:
            return topologies.get_topology_desc(name, "tpu", **options).devices
        except RuntimeError as error:
            raise UsageError(
                f"There is no slice {self.name} ({first_line(error)}). Choose another --topology."
            ) from error

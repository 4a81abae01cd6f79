"""Compiling an experiment's largest steps for chips that are not here."""

import logging
import re
from typing import NamedTuple

import jax
from ml_collections import ConfigDict

from semix_jax import recipe
from semix_jax.config import validation
from semix_jax.data import tasks
from semix_jax.experiment.setup import Setup
from semix_jax.experiment.topology import Topology
from semix_jax.runtime.devices import data_mesh
from semix_jax.training.footprint import AbstractStep
from semix_jax.training.seed_group import SeedGroup

_log = logging.getLogger(__name__)
_UNITS = {"K": 2**10, "M": 2**20, "G": 2**30, "T": 2**40}


class Need(NamedTuple):
    stage: str
    size: float  # Bytes a chip.
    fits: bool


class Report(NamedTuple):
    topology: Topology
    group: SeedGroup
    seeds: int
    needs: list[Need]

    @property
    def fits(self) -> bool:
        return all(need.fits for need in self.needs)

    def render(self) -> str:
        rows, shards = self.group.mesh.devices.shape
        lines = [
            f"{self.topology.name}: {rows} row(s) of {shards} chip(s) train "
            f"{min(self.group.size, self.seeds)} of {self.seeds} seed(s) at once.",
            *(
                f"{need.stage}: {need.size / 2**30:.2f} of {self.topology.memory / 2**30:.0f} "
                "GiB a chip"
                for need in self.needs
            ),
        ]
        remedy = "Try --config.rematerialize, --config.mesh.shard_state or a smaller batch_size."
        return "\n".join([*lines, "It fits." if self.fits else f"It does not fit. {remedy}"])


def rehearse(config: ConfigDict, topology: Topology) -> Report:
    """Places the seeds as a run on that slice would."""
    validation.check(config)
    recipe.split_method(config.method)
    mesh = data_mesh(topology.devices())
    setup = Setup.of(config, tasks.load(config), mesh)
    group = setup.choose_group(topology.memory)
    return Report(topology, group, len(config.seeds), list(map(_need, setup.largest_steps(group))))


def _need(step: AbstractStep) -> Need:
    _log.info("Compiling %s.", step.stage.name)
    try:
        memory = step.trace().lower().compile().memory_analysis()
    except jax.errors.JaxRuntimeError as error:
        if not (used := re.search(r"RESOURCE_EXHAUSTED.*?([\d.]+)([KMGT])", str(error), re.S)):
            raise
        return Need(step.stage.name, float(used[1]) * _UNITS[used[2]], fits=False)
    assert memory is not None
    held = memory.argument_size_in_bytes + memory.output_size_in_bytes - memory.alias_size_in_bytes
    size = held + memory.temp_size_in_bytes + memory.generated_code_size_in_bytes
    return Need(step.stage.name, size, fits=True)

"""The researcher's door: a config in, scores over seeds out."""

import dataclasses
import itertools
import logging
from collections.abc import Iterator
from typing import Any

from etils import epath
from jax.sharding import Mesh
from ml_collections import ConfigDict

from semix_jax import recipe
from semix_jax.config import validation
from semix_jax.data import tasks
from semix_jax.experiment.setup import Extras, Setup
from semix_jax.experiment.trial import Trial
from semix_jax.results import records
from semix_jax.results.workdir import Workdir
from semix_jax.runtime.devices import data_mesh, memory_of
from semix_jax.training.checkpoints import CheckpointTrigger
from semix_jax.training.seed_group import SeedGroup

_log = logging.getLogger(__name__)


def run(
    config: ConfigDict, path: epath.PathLike, mesh: Mesh | None = None, extras: Extras | None = None
) -> dict[str, Any]:
    """Does what `path` does not hold yet, on the mesh's devices, and returns its `results.json`."""
    validation.check(config)
    recipe.split_method(config.method)
    mesh = mesh or data_mesh()
    task = tasks.load(config)
    workdir = Workdir(path, config, task.fingerprint())
    if len(workdir.results["runs"]) == len(config.seeds):
        _log.info("Every seed has finished already.")
        return workdir.results

    setup = dataclasses.replace(Setup.of(config, task, mesh), extras=extras or Extras())
    group = setup.choose_group(memory_of(mesh))
    revision = setup.recipe.backbone.revision
    with workdir.claim(revision):
        if done := [seed for seed in config.seeds if seed in workdir.finished]:
            _log.info("Finished already: seed %s.", ", ".join(map(str, done)))
        trigger = CheckpointTrigger(config.checkpoint_seconds)
        _resume(setup, group, workdir, trigger)
        for seeds in _seed_groups(setup, workdir, group.size):
            Trial(setup, seeds, group, workdir, trigger).run()
        workdir.remove_checkpoints()
        runs = [workdir.finished[seed] for seed in config.seeds]
        results = records.summary(config, task, setup.truth, runs, revision, mesh)
        workdir.write_results(results)
    return results


def _resume(setup: Setup, group: SeedGroup, workdir: Workdir, trigger: CheckpointTrigger) -> None:
    if record := workdir.load_checkpoint():
        group = group.resized(record["team_size"])
        Trial(setup, record["seeds"], group, workdir, trigger).run(record)


def _seed_groups(setup: Setup, workdir: Workdir, size: int) -> Iterator[list[int]]:
    """Seeds can share their steps if their samples are equally large."""
    sizes = {seed: [len(each.train) for each in own] for seed, own in setup.samples.items()}
    waiting = [seed for seed in sizes if seed not in workdir.finished]
    for _, alike in itertools.groupby(waiting, sizes.get):
        while seeds := list(itertools.islice(alike, size)):
            yield seeds

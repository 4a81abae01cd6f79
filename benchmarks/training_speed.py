"""Times both stages of TMix + SE against PyTorch, on the same rows, updates and mixing layers.

    python -m benchmarks.training_speed [--task=rte] [--encoder=NAME] [--stage2_updates=N]

Each contender runs alone in a fresh process, with the same allocator settings. The time runs
from loading the weights to the last update. `cold` compiles; `warm` reads the compile cache.
"""

import dataclasses
import itertools
import multiprocessing
import os
import platform
import resource
import runpy
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from absl import app, flags

from benchmarks.memory import peak_gigabytes
from semix_jax.cli import config_flag, process

_TASK = flags.DEFINE_string("task", "rte", "A packaged config.")
_ENCODER = flags.DEFINE_string("encoder", "google-bert/bert-base-uncased", "A BERT model.")
_UPDATES = flags.DEFINE_integer("stage2_updates", 20, "The length of stage 2.")
_SEED = 0


@dataclasses.dataclass(frozen=True)
class Work:
    task: str
    encoder: str
    updates: int

    def prepare(self) -> tuple[Any, Any, Any]:
        """Returns the config, the training rows and the recipe."""
        from semix_jax import recipe
        from semix_jax.data import sampling, tasks
        from semix_jax.training.mesh import data_mesh

        config = runpy.run_path(str(config_flag.CONFIGS / f"{self.task}.py"))["get_config"]()
        config.encoder, config.stage2.updates = self.encoder, self.updates
        task = tasks.load(config)
        rows = sampling.folds(task, config.data, _SEED)[0].train
        return config, rows, recipe.build(config, task, [rows], data_mesh())


def ours(work: Work) -> float:
    from semix_jax.data.tokens import Corpus
    from semix_jax.training import stages
    from semix_jax.training.mesh import data_mesh
    from semix_jax.training.monitor import Monitor

    _, rows, recipe = work.prepare()
    started = time.perf_counter()
    corpus, mesh = Corpus.of(rows, recipe.backbone.tokenizer), data_mesh()
    monitor = Monitor(0, None, corpus, mesh)
    stages.fit(recipe.new_model(_SEED), recipe.stages, corpus, corpus, _SEED, mesh, monitor)
    return time.perf_counter() - started


def pytorch(work: Work, share_layers: bool) -> float:
    os.environ["JAX_PLATFORMS"] = "cpu"
    from benchmarks.torch_peer import Peer

    config, rows, recipe = work.prepare()
    schedules = [stage.schedule(len(rows)) for stage in recipe.stages]
    draws = list(itertools.islice(_our_draws(rows, recipe), work.updates))
    started = time.perf_counter()
    peer = Peer(work.encoder, rows, config.max_length, share_layers)
    peer.fit(schedules, config.batch_size, iter(draws))
    return time.perf_counter() - started


def _our_draws(rows: Any, recipe: Any) -> Iterator[tuple[float, int]]:
    """Replays the layers that our stage 2 draws, since an update's cost depends on them."""
    import numpy as np

    from semix_jax.data.tokens import Corpus
    from semix_jax.pairing.base import Pairs
    from semix_jax.seeding import generator
    from semix_jax.training.batches import Batcher

    stage, one = recipe.stages[1], np.zeros(1, int)
    corpus = Corpus.of(rows, recipe.backbone.tokenizer)
    batcher = Batcher(corpus, stage.objective.mixer, 1, generator(_SEED, stage.name, "batches"))
    rng = generator(_SEED)
    while True:
        layer = batcher(Pairs.of(one, one, 1.0)).batch.mixtures.layer
        yield stage.pairer.shares.draw(rng), int(layer)


def _measure(contender: Callable[..., float], *arguments: Any) -> tuple[float, float]:
    process.prepare()
    return contender(*arguments), peak_gigabytes(resource.getrusage(resource.RUSAGE_SELF))


def main(argv: Sequence[str]) -> None:
    work = Work(_TASK.value, _ENCODER.value, _UPDATES.value)
    contenders = {
        "semix_jax, cold": (ours, work),
        "PyTorch, as published": (pytorch, work, False),
        "semix_jax, warm": (ours, work),
        "PyTorch, lower layers shared": (pytorch, work, True),
    }
    figures = {}
    with tempfile.TemporaryDirectory() as empty_cache:
        os.environ["JAX_COMPILATION_CACHE_DIR"] = empty_cache
        for name, job in contenders.items():
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                figures[name] = pool.submit(_measure, *job).result()

    print(f"{work.task}, {work.encoder}, {os.cpu_count()} cores of {platform.machine()}\n")
    print(f"{'':30}{'seconds':>8}{'over cold':>11}{'over warm':>11}{'peak GB':>9}")
    cold, warm = figures["semix_jax, cold"][0], figures["semix_jax, warm"][0]
    for name, (seconds, peak) in figures.items():
        print(f"{name:30}{seconds:8.1f}{seconds / cold:11.2f}{seconds / warm:11.2f}{peak:9.2f}")


if __name__ == "__main__":
    app.run(main)

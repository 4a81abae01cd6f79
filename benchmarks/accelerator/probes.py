"""Computes the arrays that `parity.py` compares, on this process's devices.

python -m benchmarks.accelerator.probes '[[PATH, FUNCTION, FIELDS], ...]'

It writes PATH.npy, or the fault to PATH.txt.
"""

import dataclasses
import functools
import json
import sys
import time
import traceback
from pathlib import Path
from typing import Any

import jax
import numpy as np
import optax

from semix_jax.cli import process
from semix_jax.config import files as config_files
from semix_jax.data import tasks
from semix_jax.data.tokenization.layout import Layout
from semix_jax.data.tokenization.tokens import Corpus
from semix_jax.encoders import backbones
from semix_jax.encoders.base import Model
from semix_jax.encoders.checkpoints import pretrained
from semix_jax.encoders.layers.dropout import NO_DROPOUT
from semix_jax.errors import first_line
from semix_jax.experiment.setup import Setup
from semix_jax.inference import infer
from semix_jax.pairing.base import Outputs
from semix_jax.runtime.devices import compiler_options, data_mesh
from semix_jax.training.trainer import SeedData, Trainer


def vectors(setup: Setup) -> np.ndarray:
    """Returns how the texts' vectors differ. What they share would hide a fault."""
    model, tokens = setup.recipe.new_model(0), _sample(setup, setup.config.seeds[0]).tokens
    found = infer(model, tokens, setup.mesh, lane=setup.lengths.task.lane).vectors
    return found - found.mean(axis=0)


def gradients(setup: Setup) -> np.ndarray:
    """Returns Adam's first moments of the last seed, after one real update of stage 2."""

    def data(seed: int) -> SeedData:
        # A model's own outputs are so close that rounding would choose other partners.
        corpus, rng = _sample(setup, seed), np.random.default_rng(seed)
        outputs = Outputs(*rng.standard_normal((2, *corpus.targets.shape), np.float32))
        return SeedData(seed, corpus, outputs=outputs)

    seeds, group = setup.config.seeds, setup.choose_group(None)
    trainer = Trainer(setup.recipe.stages[1:], list(map(data, seeds)), setup.lengths, group, "")
    progress = next(trainer.run(map(setup.recipe.new_model, seeds)))
    moments = optax.tree.get(progress.report.state.optimizer, "mu")
    return _flat(group.member(moments, len(seeds) - 1))


def _attending(setup: Setup, is_fused: bool) -> np.ndarray:
    """Returns the gradients of a pass without dropout, like that of SSMix's saliency."""
    config, mesh = setup.config, data_mesh(jax.devices()[:1])
    loaded = pretrained.load(config.encoder, config.max_length, config.precision)
    # Where the devices get no fused kernel, XLA's takes the same path through our code.
    kernel = (backbones.attention_kernel(loaded.spec, mesh) or "xla") if is_fused else None
    print(f"The attention kernel is {kernel}.", file=sys.stderr)
    spec = dataclasses.replace(loaded.spec, attention_kernel=kernel)
    recipe = dataclasses.replace(setup.recipe, backbone=loaded._replace(spec=spec).backbone())
    corpus = _sample(setup, config.seeds[0])
    layout = Layout(corpus.tokens, 1)
    texts, slots = layout.pack(layout.tight())

    def loss(model: Model, texts: Any) -> jax.Array:
        logits = model(texts, NO_DROPOUT)[slots]
        return corpus.target.loss(logits, corpus.targets, corpus.weights)

    two_seeds = jax.tree.map(lambda leaf: np.stack([leaf, leaf]), (recipe.new_model(0), texts))
    differentiate = jax.jit(jax.vmap(jax.grad(loss)), compiler_options=compiler_options(mesh))
    return _flat(differentiate(*two_seeds))


def _sample(setup: Setup, seed: int) -> Corpus:
    return setup.corpus(setup.samples[seed][0].train)


def _flat(tree: Any) -> np.ndarray:
    return np.concatenate([np.ravel(leaf) for leaf in jax.device_get(jax.tree.leaves(tree))])


FUNCTIONS = {
    "vectors": vectors,
    "gradients": gradients,
    "fused": functools.partial(_attending, is_fused=True),
    "unfused": functools.partial(_attending, is_fused=False),
}


def main(probes: str) -> None:
    process.prepare()
    for path, function, fields in json.loads(probes):
        print(time.strftime("%X"), function, fields, file=sys.stderr)
        try:
            config = config_files.load(config_files.CONFIGS / "rte.py")
            fields |= {"seeds": tuple(fields["seeds"]), "stage2.updates": 1}
            config.update_from_flattened_dict(fields)
            found = FUNCTIONS[function](Setup.of(config, tasks.load(config), data_mesh()))
        except Exception as error:  # The other probes may still work.
            traceback.print_exc()
            Path(f"{path}.txt").write_text(f"{type(error).__name__}: {first_line(error)}")
        else:
            np.save(f"{path}.partial.npy", found)
            Path(f"{path}.partial.npy").replace(f"{path}.npy")


if __name__ == "__main__":
    main(sys.argv[1])

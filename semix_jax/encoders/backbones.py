"""The encoder that a config names, with the precision and kernel that suit the devices."""

import dataclasses

from jax.sharding import Mesh
from ml_collections import ConfigDict

from semix_jax.data.examples import distinct_sentences
from semix_jax.data.tasks import Task
from semix_jax.encoders.base import Backbone
from semix_jax.encoders.checkpoints import pretrained
from semix_jax.encoders.layers.attention import Kernel
from semix_jax.encoders.layers.blocks import Spec
from semix_jax.encoders.word_level import words
from semix_jax.encoders.word_level.cnn import CNN
from semix_jax.encoders.word_level.lstm import LSTM
from semix_jax.errors import UsageError
from semix_jax.runtime.devices import on_cpu

WORD_ENCODERS = {"cnn": CNN, "lstm": LSTM}


def build(config: ConfigDict, task: Task, mesh: Mesh) -> Backbone:
    if config.encoder not in WORD_ENCODERS:
        if config.words.vectors or config.words.frozen:
            raise UsageError(
                f"words.vectors and words.frozen do not apply to {config.encoder}. "
                "Unset them, or use --config.encoder=cnn or lstm."
            )
        loaded = pretrained.load(config.encoder, config.max_length, matmul_dtype(config, mesh))
        spec = dataclasses.replace(
            loaded.spec,
            float32_states=on_cpu(mesh),
            attention_kernel=attention_kernel(loaded.spec, mesh),
            rematerialize=config.rematerialize,
        )
        return loaded._replace(spec=spec).backbone()
    # Evaluation words get rows too, so that they can have their pretrained vectors.
    options = words.WordOptions(**config.words)
    encoder = WORD_ENCODERS[config.encoder]
    return words.backbone(encoder, distinct_sentences(task.parts), options, config.max_length)


def matmul_dtype(config: ConfigDict, mesh: Mesh) -> str:
    if config.precision != "auto":
        return config.precision
    return "float32" if on_cpu(mesh) else "bfloat16"


def attention_kernel(spec: Spec, mesh: Mesh) -> Kernel | None:
    """cuDNN's needs bfloat16 and an Ampere GPU or later. It is not used across devices."""
    device, head = mesh.devices.flat[0], spec.width // spec.heads
    is_cuda = device.platform == "gpu" and "cuda" in device.client.platform_version
    is_recent = is_cuda and float(device.compute_capability) >= 8
    suits = spec.matmul_dtype == "bfloat16" and head % 8 == 0 and head <= 128
    return "cudnn" if is_recent and suits and mesh.size == 1 else None

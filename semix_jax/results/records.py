"""What goes into the files of a workdir. `docs/outputs.md` describes them."""

import importlib.metadata
import platform
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from jax.sharding import Mesh
from ml_collections import ConfigDict

from semix_jax import __version__
from semix_jax.augment.base import Copy
from semix_jax.data.examples import Examples
from semix_jax.data.labels import label_name, text_fields
from semix_jax.data.tasks import Task
from semix_jax.results import scores
from semix_jax.targets import Prediction, Target

_LIBRARIES = ("jax", "jaxlib", "flax", "optax", "numpy", "transformers", "tokenizers")


def summary(
    config: ConfigDict,
    task: Task,
    truth: np.ndarray,
    runs: Sequence[dict[str, Any]],
    revision: str | None,
    mesh: Mesh,
) -> dict[str, Any]:
    return {
        "task": task.name,
        "method": config.method,
        "encoder": config.encoder,
        "revision": revision,
        "classes": task.target.classes,
        "eval_rows": len(truth),
        **scores.majority(task.target, truth),
        "runs": runs,
        "mean": scores.mean(runs),
        "std": scores.deviation(runs),
        "config": config.to_dict(),
        "versions": {
            "semix_jax": __version__,
            "python": platform.python_version(),
            **{name: importlib.metadata.version(name) for name in _LIBRARIES},
        },
        "devices": [device.device_kind for device in mesh.devices.flat],
    }


def predictions(
    rows: np.ndarray, truth: np.ndarray, prediction: Prediction, target: Target
) -> Iterator[dict[str, Any]]:
    names = list(map(label_name, target.classes))
    answers = target.decode(truth), target.decode(prediction.chosen), prediction.probabilities
    for row, true, predicted, probabilities in zip(rows.tolist(), *answers, strict=True):
        yield {
            "index": row,
            "truth": true,
            target.key: predicted,
            "probabilities": dict(zip(names, probabilities.tolist(), strict=True)),
        }


def augmented(copies: Sequence[Copy], originals: Examples) -> Iterator[dict[str, Any]]:
    labels = originals.target.decode(originals.targets)
    for source, text in copies:
        yield {
            **text_fields(text),
            originals.target.key: labels[source],
            **dict(zip(("source", "source_pair"), originals.texts[source], strict=False)),
        }

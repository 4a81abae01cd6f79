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
from semix_jax.data.labels import Label, label_name, text_fields
from semix_jax.data.tasks import Task
from semix_jax.results import scores

_LIBRARIES = ("jax", "jaxlib", "flax", "optax", "numpy", "transformers", "tokenizers")


def summary(
    config: ConfigDict, task: Task, truth: np.ndarray, runs: Sequence[dict[str, Any]], mesh: Mesh
) -> dict[str, Any]:
    majority = scores.majority(truth)
    return {
        "task": task.name,
        "method": config.method,
        "encoder": config.encoder,
        "classes": task.classes,
        "eval_rows": len(truth),
        "majority": majority["accuracy"],
        "majority_macro_f1": majority["macro_f1"],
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
    rows: np.ndarray, truth: np.ndarray, probabilities: np.ndarray, classes: Sequence[Label]
) -> Iterator[dict[str, Any]]:
    names = [label_name(label) for label in classes]
    for row, true_id, chances in zip(rows, truth, probabilities, strict=True):
        yield {
            "index": int(row),
            "truth": classes[true_id],
            "label": classes[chances.argmax()],
            "probabilities": dict(zip(names, chances.tolist(), strict=True)),
        }


def augmented(
    copies: Sequence[Copy], originals: Examples, classes: Sequence[Label]
) -> Iterator[dict[str, Any]]:
    for source, text in copies:
        yield {
            **text_fields(text),
            "label": classes[originals.labels[source]],
            **dict(zip(("source", "source_pair"), originals.texts[source], strict=False)),
        }

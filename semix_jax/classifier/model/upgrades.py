"""Fills in what older model folders lack, so that no other code knows of their formats."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from semix_jax.classifier.stats.estimates import Untested
from semix_jax.encoders.checkpoints.saved import Tensors


def manifest(stored: dict[str, Any]) -> dict[str, Any]:
    version, classes = stored["format_version"], len(stored["classes"])
    if version < 3:
        stored |= {"target": {"kind": "label"}, "texts": version == 2, "sha256": {}}
        stored["class_mix"] = [1 / classes] * classes
        for entry in stored["encoders"].values():
            entry |= {"revision": None, "parts": ["first_window"]}
    if version < 4:
        stored |= {"checked": False, "doubt": None, "untested": [Untested.NEEDED] * classes}
        stored.setdefault("teacher", None)
    if version < 5:
        stored["exits"] = []
    return stored


def memory(stored: Tensors, described: dict[str, Any], widths: Sequence[int]) -> Tensors:
    """Format 1 kept no rows, and format 2 kept their labels as numbers."""
    version, one_hot = described["format_version"], np.eye(len(described["classes"]), dtype=bool)
    if version < 2:
        names = (f"held_out.{name}" for name in ("truth", "predicted", "confidence", "novelty"))
        stored = dict.fromkeys(["rows", "labels", *names], np.zeros(0, int))
        for name, width in zip(described["encoders"], widths, strict=True):
            stored[f"{name}.vectors"] = np.zeros((0, width), np.float32)
    if version < 3:
        stored["targets"] = one_hot[stored["labels"]]
        stored["held_out.truth"] = one_hot[stored["held_out.truth"]]
        stored["held_out.chosen"] = one_hot[stored["held_out.predicted"]]
        stored["typical.probabilities"] = np.zeros((0, len(one_hot)))
        stored["typical.novelty"] = np.zeros(0)
    if version < 4:
        stored["held_out.copies"] = np.ones(len(stored["held_out.truth"]), int)
        stored["seen.hashes"] = np.zeros(0, np.int64)
        stored["seen.probabilities"] = np.zeros((0, len(one_hot)), np.float32)
    if version < 5 and any(f"{name}.vectors" not in stored for name in described["encoders"]):
        raise ValueError("an encoder's vectors are missing")
    return stored

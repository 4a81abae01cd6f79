"""A model as a folder that needs only onnxruntime and tokenizers. See `docs/shipping.md`."""

import dataclasses
import inspect
import json
import logging
import re
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from semix_jax.classifier.model.ensemble import Ensemble
from semix_jax.classifier.ship import readme, standalone
from semix_jax.classifier.stats.estimates import Limits
from semix_jax.data.labels import Text, label_name
from semix_jax.data.tokenization import windows
from semix_jax.onnx import embedder, files, graphs
from semix_jax.runtime import atomic

_log = logging.getLogger(__name__)
MODEL, MOST_TEXTS = "model.onnx", 500
_OWN = (
    r"model\.onnx(\.data)?|(tokenizer(_\d+)?|classes)\.json|predict\.py|README\.md"
    r"|__pycache__|\.DS_Store"
)


def check_destination(path: Path, overwrite: bool) -> None:
    atomic.check_folder(path, overwrite, "an export", _OWN, required=(MODEL, "predict.py"))


def export(
    ensemble: Ensemble,
    path: Path,
    overwrite: bool,
    int8: bool,
    rate: float,
    texts: Sequence[Text] | None,
) -> dict[str, Any]:
    """Writes the folder, and says how it compares with the ensemble on the texts.

    Returns:
        Its `megabytes`, and the number of `texts`. If there are any, also the `agreement` of the
        labels and the largest `difference` in a probability.
    """
    check_destination(path, overwrite)
    if texts is None:
        texts = _packaged_texts(ensemble) if int8 else []
    ensemble.check_texts(texts)
    limits = ensemble.evidence.limits(rate) if len(ensemble.evidence.usual_novelty) else None
    if not limits:
        _log.warning("Warning: this model was fitted on too little to abstain, so it never will.")
    suffixes = [f"_{index}" if index else "" for index in range(len(ensemble.members))]
    weights = _weights(ensemble, with_rows=bool(limits))
    graph = graphs.convert(_signature(ensemble, suffixes, limits), weights)
    with atomic.folder(path) as folder:
        about = {"semix_jax": json.dumps(_about(ensemble, suffixes))}
        (files.write_int8 if int8 else files.write)(folder / MODEL, graph, weights, about)
        for suffix, member in zip(suffixes, ensemble.members, strict=True):
            described = member.reader.encoder.tokenizer.to_str()
            (folder / f"tokenizer{suffix}.json").write_text(described, "utf-8")
        atomic.write_json(folder / "classes.json", ensemble.target.classes)
        atomic.write_text(folder / "predict.py", [_script()])
        atomic.write_text(folder / "README.md", [readme.render(ensemble, int8, limits and rate)])
        megabytes = sum(file.stat().st_size for file in folder.iterdir()) / 1e6
        return {"megabytes": megabytes, "texts": len(texts), **_compared(ensemble, folder, texts)}


def _script() -> str:
    """Returns `standalone`, with the source of `windows` in place of its import."""
    start, rest = re.split(r"from semix_jax.*\n", inspect.getsource(standalone))
    return start + inspect.getsource(windows) + rest


def _packaged_texts(ensemble: Ensemble) -> list[Text]:
    """Returns the demo's messages, to compare on where the user gave no texts."""
    lines = resources.files("semix_jax.data").joinpath("demo/test.jsonl").read_bytes().splitlines()
    texts = [json.loads(line)["text"] for line in lines]
    return [pair[: 1 + ensemble.reads_pairs] for pair in zip(texts, texts[::-1], strict=True)]


def _signature(ensemble: Ensemble, suffixes: list[str], limits: Limits | None) -> graphs.Signature:
    inputs: dict[str, Sequence[int | str]] = {}
    encoders = []
    for suffix, member in zip(suffixes, ensemble.members, strict=True):
        inputs |= {n + suffix: (f"windows{suffix}", f"length{suffix}") for n in embedder.INPUTS}
        inputs[f"windows{suffix}"] = "texts", len(member.reader.parts)
        encoders.append({"suffix": suffix, "architecture": member.reader.encoder.architecture})
    options = {
        "encoders": encoders,
        "target": {"kind": ensemble.target.key, **dataclasses.asdict(ensemble.target)},
        "exits": ensemble.exits,
        "indexed": len(ensemble.rows.neighbours.vectors),
        "doubt": ensemble.evidence.doubt,
        "limits": limits and list(map(float, limits)),
    }
    outputs = ["probabilities", "chosen", "confidence", *["novelty", "abstain"] * bool(limits)]
    return graphs.Signature(
        "semix_jax.classifier.ship.export_graph:answers", options, inputs, outputs
    )


def _weights(ensemble: Ensemble, with_rows: bool) -> dict[str, np.ndarray]:
    weights: dict[str, np.ndarray] = {}
    for index, member in enumerate(ensemble.members):
        weights |= {f"kernel.{index}": member.head.kernel.T, f"bias.{index}": member.head.bias}
        weights |= {f"{index}.{name}": own for name, own in member.reader.encoder.weights.items()}
    if with_rows:
        weights["centres"], weights["scales"] = ensemble.index.scaling
        weights["rows"] = ensemble.index.own_points
        if ensemble.index.foreign:
            weights["foreign"] = ensemble.index.foreign_points
    return weights


def _about(ensemble: Ensemble, suffixes: list[str]) -> dict[str, Any]:
    return {
        "classes": ensemble.target.classes,
        "names": list(map(label_name, ensemble.target.classes)),
        "multi_label": ensemble.target.is_multi_label,
        "pairs": ensemble.reads_pairs,
        "parts": {
            s: member.reader.parts for s, member in zip(suffixes, ensemble.members, strict=True)
        },
    }


def _compared(ensemble: Ensemble, folder: Path, texts: Sequence[Text]) -> dict[str, float]:
    """Runs the files as they will be shipped."""
    if not texts:
        return {}
    ours, key = ensemble.read(texts, "compare")[0], ensemble.target.key
    answers = standalone.Classifier(folder).predict(texts)
    probabilities = [list(answer["probabilities"].values()) for answer in answers]
    pairs = zip(answers, ensemble.target.decode(ours.chosen), strict=True)
    return {
        "agreement": float(np.mean([answer[key] == label for answer, label in pairs])),
        "difference": float(np.abs(ours.probabilities - probabilities).max()),
    }

"""A model as a folder that needs only onnxruntime and tokenizers. See `docs/shipping.md`."""

import json
import logging
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from semix_jax.classifier import card, standalone
from semix_jax.classifier.estimates import Limits
from semix_jax.classifier.model import Ensemble
from semix_jax.data.labels import Text, label_name
from semix_jax.data.tokenization import passages
from semix_jax.onnx import embedder, files, graphs
from semix_jax.runtime import atomic

_log = logging.getLogger(__name__)
MODEL, MOST_TEXTS = "model.onnx", 500
_OWN = r"model\.onnx(\.data)?|tokenizer(_\d+)?\.json|predict\.py|README\.md|__pycache__|\.DS_Store"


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
    limits = ensemble.evidence.limits(rate) if ensemble.evidence.can_abstain else None
    if not limits:
        _log.warning("Warning: this model was fitted on too little to abstain, so it never will.")
    suffixes = [f"_{index}" if index else "" for index in range(len(ensemble.members))]
    weights = _weights(ensemble, with_rows=bool(limits))
    graph = graphs.convert(_signature(ensemble, suffixes, limits), weights)
    with atomic.folder(path) as folder:
        about = {"semix_jax": json.dumps(_about(ensemble, suffixes))}
        (files.write_int8 if int8 else files.write)(folder / MODEL, graph, weights, about)
        for suffix, member in zip(suffixes, ensemble.members, strict=True):
            member.encoder.tokenizer.save(str(folder / f"tokenizer{suffix}.json"), pretty=False)
        (folder / "predict.py").write_bytes(Path(standalone.__file__).read_bytes())
        atomic.write_text(
            folder / "README.md", [card.render_export(ensemble, int8, limits and rate)]
        )
        megabytes = sum(file.stat().st_size for file in folder.iterdir()) / 1e6
        return {"megabytes": megabytes, "texts": len(texts), **_compared(ensemble, folder, texts)}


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
        inputs[f"windows{suffix}"] = "texts", len(member.parts)
        encoders.append({"suffix": suffix, "architecture": member.encoder.architecture})
    options = {
        "encoders": encoders,
        "threshold": getattr(ensemble.target, "threshold", None),
        "limits": limits and list(map(float, limits)),
    }
    outputs = ["probabilities", "chosen", "confidence", *["novelty", "abstain"] * bool(limits)]
    return graphs.Signature("semix_jax.classifier.export_graph:answers", options, inputs, outputs)


def _weights(ensemble: Ensemble, with_rows: bool) -> dict[str, np.ndarray]:
    kernels, biases = zip(*(member.head for member in ensemble.members), strict=True)
    weights = {"kernel": np.vstack(kernels).T, "bias": np.sum(biases, axis=0)}
    for index, member in enumerate(ensemble.members):
        weights |= {f"{index}.{name}": own for name, own in member.encoder.weights.items()}
    if with_rows:
        neighbours = ensemble.index
        centres, scales = zip(*neighbours.scalings, strict=True)
        weights["centres"] = np.concatenate(centres)
        weights["scales"] = np.repeat(scales, list(map(len, centres)))
        weights["rows"] = neighbours.points(neighbours.vectors)
    return weights


def _about(ensemble: Ensemble, suffixes: list[str]) -> dict[str, Any]:
    return {
        "classes": ensemble.target.classes,
        "names": list(map(label_name, ensemble.target.classes)),
        "multi_label": ensemble.target.is_multi_label,
        "pairs": ensemble.reads_pairs,
        "parts": {s: member.parts for s, member in zip(suffixes, ensemble.members, strict=True)},
        "sentences": {
            part: (pattern, span.start, span.stop)
            for part, (pattern, span) in passages.SENTENCES.items()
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

"""The model folder. `docs/classifier.md` describes it. Older formats are upgraded as they load."""

import contextlib
import dataclasses
import hashlib
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from semix_jax import __version__
from semix_jax.classifier import card
from semix_jax.classifier.estimates import Evidence, HeldOut, Typical
from semix_jax.classifier.heads import Linear
from semix_jax.classifier.model import Ensemble, Member, TrainingRows
from semix_jax.classifier.neighbours import NeighbourIndex
from semix_jax.classifier.presets import Settings
from semix_jax.encoders.checkpoints.saved import SavedEncoder, Tensors, read_tensors, write_tensors
from semix_jax.encoders.readouts.readout import Readout
from semix_jax.errors import UsageError, first_line
from semix_jax.runtime import atomic
from semix_jax.targets import TARGETS

FORMAT_VERSION = 3
MANIFEST, HEADS, CARD = "classifier.json", "heads.safetensors", "README.md"
MEMORY, TEXTS = "memory.safetensors", "texts.json"


def check_destination(path: Path, overwrite: bool) -> None:
    own = [MANIFEST, HEADS, CARD, MEMORY, ".DS_Store"]
    with contextlib.suppress(Exception):  # Unless the model says so, texts are the user's own.
        own += [TEXTS] * _read_manifest(path)["texts"]
    pattern = "|".join([*map(re.escape, own), r"encoder_\d+"])
    atomic.check_folder(path, overwrite, "a model", pattern, required=[MANIFEST])


def save(ensemble: Ensemble, path: Path, overwrite: bool) -> None:
    check_destination(path, overwrite)
    rows, target, encoders, heads = ensemble.rows, dataclasses.asdict(ensemble.target), {}, {}
    memory = {"rows": rows.numbers, "targets": rows.targets}
    for part in ("held_out", "typical"):
        columns = getattr(ensemble.evidence, part)._asdict()
        memory |= {f"{part}.{name}": column for name, column in columns.items()}
    with atomic.folder(path) as folder:
        for index, member in enumerate(ensemble.members):
            member.encoder.save(folder / (name := f"encoder_{index}"))
            encoders[name] = {
                "base_model": member.base_model,
                "revision": member.encoder.revision,
                "parts": member.parts,
                "readout": dataclasses.asdict(member.encoder.readout),
            }
            heads[f"{name}.weight"] = member.head.kernel.T
            heads[f"{name}.bias"] = member.head.bias
            memory[f"{name}.vectors"] = rows.neighbours.vectors[index]
        write_tensors(heads, folder / HEADS)
        write_tensors(memory, folder / MEMORY)
        if rows.texts is not None:
            atomic.write_json(folder / TEXTS, rows.texts)
        # The other files are small, and a version control system may change their line ends.
        checked = sorted([*folder.rglob("*.safetensors"), *folder.rglob("tokenizer.json")])
        manifest = {
            "format_version": FORMAT_VERSION,
            "semix_jax_version": __version__,
            "settings": ensemble.settings._asdict(),
            "classes": target.pop("classes"),
            "worth_of_confidence": ensemble.evidence.worth_of_confidence,
            "class_mix": ensemble.class_mix.tolist(),
            "target": {"kind": ensemble.target.key, **target},
            "pairs": ensemble.reads_pairs,
            "texts": rows.texts is not None,
            "teacher": ensemble.teacher,
            "encoders": encoders,
            "sha256": {file.relative_to(folder).as_posix(): _sha256(file) for file in checked},
        }
        atomic.write_json(folder / MANIFEST, manifest)
        atomic.write_text(folder / CARD, [card.render(ensemble)])


def load(path: Path) -> Ensemble:
    if not (path / MANIFEST).is_file() and (path / "predict.py").is_file():
        raise UsageError(f"{path} is an export. Run its predict.py, or give the model's folder.")
    if not (path / MANIFEST).is_file():
        raise UsageError(f"{path} is not a model folder. Give the folder that `semix fit` wrote.")
    try:
        manifest = _read_manifest(path)
        for name, digest in manifest["sha256"].items():
            if _sha256(path / name) != digest:
                raise ValueError(f"{name} has changed since it was saved")
        kind, heads = TARGETS[manifest["target"].pop("kind")], read_tensors(path / HEADS)
        target = kind(tuple(manifest["classes"]), **manifest["target"])
        members = tuple(
            _member(path / name, entry, heads, len(target.classes))
            for name, entry in manifest["encoders"].items()
        )
        memory = _read_memory(path, manifest, members)
        rows = _training_rows(path, manifest, memory, members)
        held_out = HeldOut(*(memory[f"held_out.{name}"] for name in HeldOut._fields))
        typical = Typical(*(memory[f"typical.{name}"] for name in Typical._fields))
        evidence = Evidence(target, held_out, typical, manifest["worth_of_confidence"])
        settings, mix = Settings(**manifest["settings"]), np.array(manifest["class_mix"], float)
        teacher = manifest.get("teacher")
        return Ensemble(settings, manifest["pairs"], members, rows, evidence, mix, teacher)
    except UsageError:
        raise
    except Exception as error:  # tokenizers raises bare Exceptions.
        raise UsageError(
            f"The model in {path} is damaged ({first_line(error)}). Copy the whole folder again."
        ) from error


def _read_manifest(path: Path) -> dict[str, Any]:
    """Fills in the fields that an older format lacks."""
    manifest = json.loads((path / MANIFEST).read_bytes())
    if (version := manifest["format_version"]) > FORMAT_VERSION:
        raise UsageError(f"{path} is from a later release. Upgrade semix-jax.")
    if version < 3:
        manifest |= {"target": {"kind": "label"}, "texts": version == 2, "sha256": {}}
        manifest["worth_of_confidence"] = 20
        manifest["class_mix"] = [1 / len(manifest["classes"])] * len(manifest["classes"])
        for entry in manifest["encoders"].values():
            entry |= {"revision": None, "parts": ["first_window"]}
    return manifest


def _read_memory(path: Path, manifest: dict[str, Any], members: Sequence[Member]) -> Tensors:
    """Format 1 kept no rows, and format 2 kept their labels as numbers."""
    if (version := manifest["format_version"]) > 1:
        memory = read_tensors(path / MEMORY)
    else:
        names = "truth", "predicted", "confidence", "novelty"
        memory = dict.fromkeys(
            ["rows", "labels", *(f"held_out.{n}" for n in names)], np.zeros(0, int)
        )
        for name, member in zip(manifest["encoders"], members, strict=True):
            memory[f"{name}.vectors"] = np.zeros((0, member.encoder.width), np.float32)
    if version < 3:
        one_hot = np.eye(len(manifest["classes"]), dtype=bool)
        memory["targets"] = one_hot[memory["labels"]]
        memory["held_out.truth"] = one_hot[memory["held_out.truth"]]
        memory["held_out.chosen"] = one_hot[memory["held_out.predicted"]]
        memory["typical.probabilities"] = np.zeros((0, len(one_hot)))
        memory["typical.novelty"] = np.zeros(0)
    return memory


def _member(folder: Path, entry: dict[str, Any], heads: Tensors, classes: int) -> Member:
    encoder = SavedEncoder.load(folder, Readout.from_json(entry["readout"]), entry["revision"])
    head = Linear(heads[f"{folder.name}.weight"].T, heads[f"{folder.name}.bias"]).rounded()
    parts = tuple(entry["parts"])
    if (head.kernel.shape, head.bias.shape) != ((len(parts) * encoder.width, classes), (classes,)):
        raise ValueError(f"{HEADS} does not match the classes")
    return Member(entry["base_model"], encoder, parts, head)


def _training_rows(
    path: Path, manifest: dict[str, Any], memory: Tensors, members: Sequence[Member]
) -> TrainingRows:
    vectors = [memory[f"{name}.vectors"] for name in manifest["encoders"]]
    count, texts = len(memory["rows"]), None
    if [own.shape for own in vectors] != [(count, member.encoder.width) for member in members]:
        raise ValueError(f"{MEMORY} does not match the encoders")
    if manifest["texts"] and (path / TEXTS).exists():  # Users may delete it.
        texts = list(map(tuple, json.loads((path / TEXTS).read_bytes())))
        if len(texts) != count:
            raise ValueError(f"{TEXTS} does not match {MEMORY}")
    return TrainingRows(memory["rows"], memory["targets"], NeighbourIndex(vectors), texts)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

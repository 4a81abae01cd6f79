"""The model folder. `docs/classifier.md` describes it."""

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
from semix_jax.classifier.model import card, upgrades
from semix_jax.classifier.model.ensemble import Ensemble, Member, Memory, Seen
from semix_jax.classifier.model.settings import Settings
from semix_jax.classifier.stats.cascade import Exit
from semix_jax.classifier.stats.estimates import Doubt, Evidence, HeldOut, Typical
from semix_jax.classifier.stats.heads import Linear
from semix_jax.classifier.stats.neighbours import NeighbourIndex
from semix_jax.classifier.views.reader import Reader
from semix_jax.encoders.checkpoints.saved import SavedEncoder, Tensors, read_tensors, write_tensors
from semix_jax.encoders.readouts.readout import Readout
from semix_jax.errors import UsageError, first_line
from semix_jax.runtime import atomic
from semix_jax.targets import TARGETS

FORMAT_VERSION = 5
MANIFEST, HEADS, CARD = "classifier.json", "heads.safetensors", "README.md"
MEMORY, TEXTS, GRAPH = "memory.safetensors", "texts.json", "graph.onnx"
_INDEXED = "vectors", "foreign"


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
    evidence, settings = ensemble.evidence, ensemble.settings
    parts: dict[str, Any] = {
        "held_out": evidence.held_out,
        "typical": evidence.typical,
        "seen": ensemble.seen,
    }
    for part, columns in parts.items():
        memory |= {f"{part}.{name}": column for name, column in columns._asdict().items()}
    with atomic.folder(path) as folder:
        for index, (base_model, reader, head) in enumerate(ensemble.members):
            reader.encoder.save(folder / (name := f"encoder_{index}"))
            if reader.graph:
                (folder / name / GRAPH).write_bytes(reader.graph)
            encoders[name] = {
                "base_model": card.public_name(base_model),
                "revision": reader.encoder.revision,
                "parts": reader.parts,
                "readout": dataclasses.asdict(reader.encoder.readout),
            }
            heads[f"{name}.weight"] = head.kernel.T
            heads[f"{name}.bias"] = head.bias
        for kind in _INDEXED:
            arrays = getattr(rows.neighbours, kind)
            memory |= {f"encoder_{index}.{kind}": own for index, own in enumerate(arrays)}
        write_tensors(heads, folder / HEADS)
        write_tensors(memory, folder / MEMORY)
        if rows.texts is not None:
            atomic.write_json(folder / TEXTS, rows.texts)
        # The other files are small, and a version control system may change their line ends.
        checked = sorted(
            f for name in ("*.safetensors", "tokenizer.json", GRAPH) for f in folder.rglob(name)
        )
        manifest = {
            "format_version": FORMAT_VERSION,
            "semix_jax_version": __version__,
            "settings": settings._asdict()
            | {"encoder": settings.encoder and card.public_name(settings.encoder)},
            "classes": target.pop("classes"),
            "checked": evidence.is_checked,
            "untested": evidence.untested,
            "doubt": evidence.doubt and evidence.doubt._asdict(),
            "class_mix": ensemble.class_mix.tolist(),
            "target": {"kind": ensemble.target.key, **target},
            "pairs": ensemble.reads_pairs,
            "texts": rows.texts is not None,
            "exits": [each._asdict() for each in ensemble.exits],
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
        members = tuple(_member(path / name, manifest, heads) for name in manifest["encoders"])
        memory = read_tensors(path / MEMORY) if manifest["format_version"] > 1 else {}
        memory = upgrades.memory(memory, manifest, [m.reader.encoder.width for m in members])
        rows = _training_rows(path, manifest, memory, members)
        held_out = HeldOut(*(memory[f"held_out.{name}"] for name in HeldOut._fields))
        typical = Typical(*(memory[f"typical.{name}"] for name in Typical._fields))
        seen = Seen(*(memory[f"seen.{name}"] for name in Seen._fields))
        doubt = manifest["doubt"] and Doubt(**manifest["doubt"])
        findings = doubt, manifest["checked"], manifest["untested"]
        evidence = Evidence(target, held_out, typical, *findings)
        settings, mix = Settings(**manifest["settings"]), np.array(manifest["class_mix"], float)
        pairs, exits = manifest["pairs"], [Exit(**each) for each in manifest["exits"]]
        return Ensemble(
            settings, pairs, members, rows, seen, evidence, mix, exits, manifest["teacher"]
        )
    except UsageError:
        raise
    except Exception as error:  # tokenizers raises bare Exceptions.
        raise UsageError(
            f"The model in {path} is damaged ({first_line(error)}). Copy the whole folder again."
        ) from error


def _read_manifest(path: Path) -> dict[str, Any]:
    manifest = json.loads((path / MANIFEST).read_bytes())
    if manifest["format_version"] > FORMAT_VERSION:
        raise UsageError(f"{path} is from a later release. Upgrade semix-jax.")
    return upgrades.manifest(manifest)


def _member(folder: Path, manifest: dict[str, Any], heads: Tensors) -> Member:
    entry, classes = manifest["encoders"][folder.name], len(manifest["classes"])
    encoder = SavedEncoder.load(folder, Readout.from_json(entry["readout"]), entry["revision"])
    head = Linear(heads[f"{folder.name}.weight"].T, heads[f"{folder.name}.bias"]).rounded()
    width = len(entry["parts"]) * encoder.width
    if (head.kernel.shape, head.bias.shape) != ((width, classes), (classes,)):
        raise ValueError(f"{HEADS} does not match the classes")
    has_graph = f"{folder.name}/{GRAPH}" in manifest["sha256"]
    graph = (folder / GRAPH).read_bytes() if has_graph else None
    checksum = manifest["sha256"].get(f"{folder.name}/model.safetensors")
    return Member(entry["base_model"], Reader(encoder, entry["parts"], graph, checksum), head)


def _training_rows(
    path: Path, manifest: dict[str, Any], memory: Tensors, members: Sequence[Member]
) -> Memory:
    vectors, foreign = (
        [memory[key] for name in manifest["encoders"] if (key := f"{name}.{kind}") in memory]
        for kind in _INDEXED
    )
    members = members[: 1 if manifest["exits"] else max(len(vectors), 1)]
    count, texts = len(memory["rows"]), None
    if [own.shape for own in vectors] != [(count, m.reader.encoder.width) for m in members]:
        raise ValueError(f"{MEMORY} does not match the encoders")
    if manifest["texts"] and (path / TEXTS).exists():  # Users may delete it.
        texts = list(map(tuple, json.loads((path / TEXTS).read_bytes())))
        if len(texts) != count:
            raise ValueError(f"{TEXTS} does not match {MEMORY}")
    return Memory(memory["rows"], memory["targets"], NeighbourIndex(vectors, foreign), texts)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

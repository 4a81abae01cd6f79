"""The model folder. `docs/classifier.md` describes its format."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import safetensors.numpy

from semix_jax import __version__
from semix_jax.classifier import card
from semix_jax.classifier.destination import CARD, HEADS, MANIFEST, MEMORY, TEXTS, check_destination
from semix_jax.classifier.ensemble import Ensemble, Member, Settings
from semix_jax.classifier.held_out import HeldOut
from semix_jax.classifier.memory import Memory, Space
from semix_jax.encoders import export
from semix_jax.encoders.base import Model
from semix_jax.encoders.readout import Readout
from semix_jax.encoders.transformer import Transformer
from semix_jax.errors import UsageError, first_line
from semix_jax.runtime import atomic

FORMAT_VERSION = 2


def save(ensemble: Ensemble, path: Path, overwrite: bool) -> None:
    check_destination(path, overwrite)
    manifest: dict[str, Any] = {
        "format_version": FORMAT_VERSION if ensemble.memory else 1,
        "semix_jax_version": __version__,
        "settings": ensemble.settings._asdict(),
        "classes": ensemble.classes,
        "pairs": ensemble.reads_pairs,
        "encoders": {},
    }
    heads = {}
    with atomic.folder(path) as folder:
        for index, (base_model, origin, model) in enumerate(ensemble.members):
            name = f"encoder_{index}"
            assert isinstance(model.encoder, Transformer) and model.head.bias is not None
            export.save(model.encoder, origin, folder / name)
            readout = dataclasses.asdict(model.encoder.spec.readout)
            manifest["encoders"][name] = {"base_model": base_model, "readout": readout}
            heads[f"{name}.weight"] = model.head.kernel[...].T
            heads[f"{name}.bias"] = model.head.bias[...]
        export.write_tensors(heads, folder / HEADS)
        if ensemble.memory:
            _save_memory(ensemble.memory, folder)
        atomic.write_json(folder / MANIFEST, manifest)
        atomic.write_text(folder / CARD, [card.render(ensemble)])


def load(path: Path) -> Ensemble:
    if not (path / MANIFEST).is_file():
        raise UsageError(f"{path} is not a model folder. Give the folder that `semix fit` wrote.")
    try:
        manifest = json.loads((path / MANIFEST).read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise UsageError(f"{path} is from a later release. Upgrade semix-jax.")
        classes = tuple(manifest["classes"])
        heads = safetensors.numpy.load_file(path / HEADS)
        members = tuple(
            _member(path / name, entry, heads, len(classes))
            for name, entry in manifest["encoders"].items()
        )
        memory = _load_memory(path, members, classes) if manifest["format_version"] > 1 else None
        settings = Settings(**manifest["settings"])
        return Ensemble(settings, classes, manifest["pairs"], members, memory)
    except UsageError:
        raise
    except Exception as error:  # tokenizers raises bare Exceptions.
        raise UsageError(
            f"The model in {path} is damaged ({first_line(error)}). Copy the whole folder again."
        ) from error


def _member(folder: Path, entry: dict[str, Any], heads: dict[str, Any], classes: int) -> Member:
    readout = entry["readout"] | {"poolings": tuple(entry["readout"]["poolings"])}
    encoder, origin = export.load(folder, Readout(**readout))
    kernel, bias = heads[f"{folder.name}.weight"].T, heads[f"{folder.name}.bias"]
    if (kernel.shape, bias.shape) != ((encoder.width, classes), (classes,)):
        raise ValueError(f"{HEADS} does not match the classes")
    return Member(entry["base_model"], origin, Model.with_head(encoder, kernel, bias))


def _save_memory(memory: Memory, folder: Path) -> None:
    tensors = {"rows": memory.numbers, "labels": memory.labels}
    tensors |= {f"encoder_{i}.vectors": vectors for i, vectors in enumerate(memory.space.vectors)}
    tensors |= {f"held_out.{name}": column for name, column in memory.held_out._asdict().items()}
    export.write_tensors(tensors, folder / MEMORY)
    if memory.texts is not None:
        atomic.write_json(folder / TEXTS, memory.texts)


def _load_memory(folder: Path, members: Sequence[Member], classes: Sequence[Any]) -> Memory:
    tensors = safetensors.numpy.load_file(folder / MEMORY)
    numbers, labels = tensors["rows"], tensors["labels"]
    held_out = HeldOut(*(tensors[f"held_out.{name}"] for name in HeldOut._fields))
    space = Space([tensors[f"encoder_{index}.vectors"] for index in range(len(members))])
    shapes = [(len(labels), member.model.encoder.width) for member in members]
    if [each.shape for each in space.vectors] != shapes or labels.max() + 1 != len(classes):
        raise ValueError(f"{MEMORY} does not match the encoders and classes")
    texts = None
    if (folder / TEXTS).exists():
        texts = list(map(tuple, json.loads((folder / TEXTS).read_bytes())))
        if len(texts) != len(labels):
            raise ValueError(f"{TEXTS} does not match {MEMORY}")
    return Memory(held_out, space, numbers, labels, texts)

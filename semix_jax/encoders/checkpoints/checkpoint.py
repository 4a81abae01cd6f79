"""Loading a folder's safetensors into our modules, and checking every tensor."""

import functools
import hashlib
import types
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
import safetensors
from flax import nnx

from semix_jax.encoders.checkpoints import families, fetch
from semix_jax.encoders.layers.blocks import Spec, linear
from semix_jax.encoders.transformers.transformer import Transformer
from semix_jax.errors import UsageError, first_line

ModuleT = TypeVar("ModuleT", bound=nnx.Module)
NameOf = Callable[[tuple[Any, ...]], str]
"""Gives the checkpoint's name for the module at a path of ours."""


class Checkpoint:
    """The tensors of one model. Only their headers are read until a module is filled."""

    def __init__(self, folder: Path, family: families.Family):
        self.family = family
        self._folder = folder
        self._encoder_name = functools.partial(_encoder_name, family)
        self._stored: dict[str, tuple[Path, str]] = {}
        self._shapes: dict[str, tuple[int, ...]] = {}
        if not (files := fetch.weight_files(fetch.Source(folder).cached)):
            raise UsageError(
                f"{folder} has no model.safetensors, or lacks one of its shards. Save the model "
                "as safetensors; pickled .bin files are never loaded."
            )
        for path in files:
            try:
                with safetensors.safe_open(path, "numpy") as file:
                    for stored in file.keys():  # noqa: SIM118 - not iterable
                        name = self._plain_name(stored)
                        self._stored[name] = path, stored
                        self._shapes[name] = tuple(file.get_slice(stored).get_shape())
            except (OSError, safetensors.SafetensorError) as error:
                raise _damaged(path, first_line(error)) from error

    @property
    def has_head(self) -> bool:
        """Whether it was saved with the head of a task, such as masked language modelling."""
        return any(name.startswith(families.HEADS) for name in self._shapes)

    def has(self, module: str) -> bool:
        return any(f"{module}.{suffix}" in self._shapes for suffix in ("weight", "bias"))

    def fingerprint(self, spec: Spec) -> str:
        """Identifies the weights by hashing the signs of those in the last block.

        Saving them again, even in half precision, keeps it. Any fine-tuning changes it.
        """
        digest, last = hashlib.sha256(), f"{self.family.blocks}.{spec.depth - 1}."
        for name in sorted(self._stored):
            if name.startswith(last):
                digest.update(np.packbits(np.signbit(self._read(name))).tobytes())
        return digest.hexdigest()[:16]

    def check(self, spec: Spec) -> None:
        """Refuses a checkpoint with missing, misshapen or unknown tensors, naming them."""
        wanted = {
            name: leaf.shape[::-1] if transposed else leaf.shape
            for name, leaf, transposed in _leaves(skeleton_of(spec), self._encoder_name)
        }
        pooler = self.family.modules["pooler"]
        optional = () if self.has(pooler) else (pooler,)
        unread = (*families.HEADS, *families.BUFFERS, pooler)
        faults = {
            "missing": [n for n in wanted if n not in self._shapes and not n.startswith(optional)],
            "misshapen": [n for n in wanted if self._shapes.get(n, wanted[n]) != wanted[n]],
            "unknown": [n for n in self._shapes if n not in wanted and not n.startswith(unread)],
        }
        if any(faults.values()):
            found = "; ".join(
                f"{len(names)} {fault}: {', '.join(names[:3])}"
                for fault, names in faults.items()
                if names
            )
            raise UsageError(
                f"The tensors in {self._folder} do not match its config.json ({found}). "
                "Save or download the model again."
            )

    def encoder(self, spec: Spec, rngs: nnx.Rngs) -> Transformer:
        """Loads the encoder. A pooler that the checkpoint lacks starts at random."""
        encoder = skeleton_of(spec)
        if encoder.pooler is not None and not self.has(self.family.modules["pooler"]):
            encoder.pooler = linear(spec, spec.width, spec.width, rngs)
        return self.fill(encoder, self._encoder_name)

    def tensors(self, spec: Spec) -> dict[str, np.ndarray]:
        """Returns what `encoder_tensors` would of `encoder`, without moving the weights twice."""
        names = [name for name, *_ in _leaves(skeleton_of(spec), self._encoder_name)]
        if not self._stored.keys() >= {*names}:
            return encoder_tensors(self.encoder(spec, nnx.Rngs(0)), self.family)
        return {name: self._read(name) for name in names}

    def fill(self, skeleton: ModuleT, name_of: NameOf) -> ModuleT:
        """Reads every parameter of `skeleton` that is still abstract."""
        for name, leaf, transposed in _leaves(skeleton, name_of):
            if isinstance(leaf.get_value(), jax.ShapeDtypeStruct):
                tensor = self._read(name)
                leaf.set_value(jnp.array(tensor.T if transposed else tensor))
        return skeleton

    def pooler(self) -> dict[str, np.ndarray]:
        """Returns the pooler's tensors by name, if there are any."""
        module = self.family.modules["pooler"]
        return {name: self._read(name) for name in self._stored if name.startswith(module)}

    def _read(self, name: str) -> np.ndarray:
        path, stored = self._stored[name]
        with safetensors.safe_open(path, "numpy") as file:
            tensor = np.asarray(file.get_tensor(stored), np.float32)
        if not np.isfinite(tensor).all():
            raise _damaged(path, f"{stored} holds NaN or infinity")
        return tensor

    def _plain_name(self, stored: str) -> str:
        name = stored.removeprefix(self.family.prefix)
        return name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")


def encoder_tensors(encoder: Transformer, family: families.Family) -> dict[str, np.ndarray]:
    """Names and lays out an encoder's parameters as a checkpoint of its family does."""
    return {
        name: np.asarray(leaf[...]).T if transposed else np.asarray(leaf[...])
        for name, leaf, transposed in _leaves(encoder, functools.partial(_encoder_name, family))
    }


def with_tensors(
    skeleton: Transformer, tensors: Mapping[str, Any], family: families.Family
) -> Transformer:
    """Undoes `encoder_tensors`."""
    encoder = nnx.clone(skeleton)
    leaves = list(_leaves(encoder, functools.partial(_encoder_name, family)))
    wanted = {name: leaf.shape[::-1] if swap else leaf.shape for name, leaf, swap in leaves}
    if wanted != {name: tensor.shape for name, tensor in tensors.items()}:
        raise UsageError("The model's weights do not match its config.json. Copy its folder again.")
    for name, leaf, transposed in leaves:
        leaf.set_value(tensors[name].T if transposed else tensors[name])
    return encoder


def skeleton_of(spec: Spec) -> Transformer:
    """Returns a transformer whose parameters have only shapes."""
    # Only shapes come of it, and tracing a new key for each weight would take most of the time.
    key = jax.random.key(0)
    rngs: Any = types.SimpleNamespace(params=lambda: key)
    return nnx.eval_shape(lambda: Transformer(spec, rngs))


def _damaged(path: Path, cause: str) -> UsageError:
    """Names the file behind a link too, since the cache would otherwise link to it again."""
    target = f", a link to {path.resolve()}," if path.is_symlink() else ""
    return UsageError(
        f"{path}{target} is damaged or truncated ({cause}). Delete it, and save or download "
        "the model again."
    )


def _encoder_name(family: families.Family, path: tuple[Any, ...]) -> str:
    if path[0] == "blocks" and path[2] in family.block:
        return f"{family.blocks}.{path[1]}.{family.block[path[2]]}"
    return family.modules[path[-1]]


def _leaves(module: nnx.Module, name_of: NameOf) -> Iterator[tuple[str, nnx.Variable, bool]]:
    """Yields each parameter, its tensor's name, and whether PyTorch stores it transposed."""
    for path, leaf in nnx.iter_graph(module):
        if isinstance(leaf, nnx.Param):
            suffix = "bias" if path[-1] == "bias" else "weight"
            yield f"{name_of(path[:-1])}.{suffix}", leaf, path[-1] == "kernel"

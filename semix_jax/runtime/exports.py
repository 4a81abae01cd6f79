"""Traced functions kept between runs by `jax.export`, under a key that needs no tracing.

JAX finds compiled code by the lowered program, so a warm run would still trace everything. Our key
covers our source, the libraries' versions, JAX's settings, the devices, and the arguments' shapes
and static parts. A function that holds anyone else's code has no key, and is always traced.
"""

import contextlib
import dataclasses
import functools
import hashlib
import importlib.metadata
import types
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import jax
import numpy as np

from semix_jax.runtime import cache, compile_cache

_LIBRARIES = "jax", "jaxlib", "flax", "optax", "numpy"
_KNOWN = {"semix_jax", "builtins", *_LIBRARIES}
_PLAIN = str, int, float, np.generic, np.dtype, types.NoneType, jax.sharding.Sharding


class Call:
    """A function at some arguments. Once lowered, it takes each as the list of its leaves.

    Args:
        function: its results must be in built-in containers.
        arguments: trees of arrays, or of their shapes.
        donates: whether the first argument may be overwritten.
        static: its other arguments, which must be hashable.
    """

    def __init__(
        self, function: Callable[..., Any], *arguments: Any, donates: bool = False, **static: Any
    ):
        self._leaves, structures = zip(*map(jax.tree.flatten, arguments), strict=True)
        self._parts, self._donates = (function, structures, tuple(static.items())), donates

    @property
    def is_kept(self) -> bool:
        return bool(self._path and self._path.exists())

    def trace(self) -> jax.stages.Traced:
        return _on_leaves(*self._parts, self._donates).trace(*self._leaves)

    def lower(self) -> jax.stages.Lowered:
        function = _on_leaves(*self._parts, self._donates)
        if self._path:
            # A kernel whose interface may change, such as cuDNN's, cannot be exported.
            with contextlib.suppress(ValueError):
                export = functools.partial(jax.export.export(function), *self._leaves)
                stored = cache.kept(self._path, lambda: bytes(export().serialize()))
                function = _loaded(stored, function.__name__, self._donates)
        return function.lower(*self._leaves)

    @functools.cached_property
    def _path(self) -> Path | None:
        if compile_cache.folder is None or jax.process_count() > 1:
            return None
        leaves = jax.tree.leaves(self._leaves)
        shapes = [(str(jax.typeof(leaf)), getattr(leaf, "sharding", None)) for leaf in leaves]
        try:
            described = _environment(), str(jax.config.values), _described((self._parts, shapes))
        except _OthersCode:
            return None
        return compile_cache.folder / f"{hashlib.sha256(str(described).encode()).hexdigest()}-cache"


@functools.cache
def _on_leaves(function: Any, structures: Any, static: Any, donates: bool) -> Any:
    def call(*leaves: Any) -> Any:
        return function(*map(jax.tree.unflatten, structures, leaves), **dict(static))

    return _jitted(call, function.__name__, donates)


@functools.lru_cache(maxsize=64)
def _loaded(stored: bytes, name: str, donates: bool) -> Any:
    exported = jax.export.deserialize(bytearray(stored))
    return _jitted(lambda *leaves: exported.call(*leaves), name, donates)


def _jitted(function: Any, name: str, donates: bool) -> Any:
    function.__name__ = name
    return jax.jit(function, donate_argnums=(0,) * donates)


@functools.cache
def _environment() -> Any:
    devices = [(each.platform, each.device_kind) for each in jax.devices()]
    return cache.source_digest(), [*map(importlib.metadata.version, _LIBRARIES)], devices


class _OthersCode(Exception):
    pass


def _described(value: Any) -> Any:
    """Returns nested strings that are equal between runs only if the values are."""
    if isinstance(value, _PLAIN):
        return repr(value)
    if isinstance(value, jax.sharding.Mesh):
        return repr(value), value.device_ids.tolist()
    if isinstance(value, jax.tree_util.PyTreeDef):
        return _described((value.node_data(), value.children()))
    if type(value).__module__.startswith("jax"):  # A function under `jit` or `custom_jvp`.
        value = getattr(value, "__wrapped__", value)
    code = value if isinstance(value, type | types.FunctionType) else type(value)
    if code.__module__.partition(".")[0] not in _KNOWN:
        raise _OthersCode
    return code.__module__, code.__qualname__, [*map(_described, _contents(value))]


def _contents(value: Any) -> Any:
    if isinstance(value, type):
        return ()
    if isinstance(value, types.FunctionType):
        cells = (cell.cell_contents for cell in value.__closure__ or ())
        return value.__code__.co_firstlineno, value.__defaults__, *cells
    if isinstance(value, Mapping):
        return value.items()
    if isinstance(value, tuple | list):
        return value
    if dataclasses.is_dataclass(value):
        return (getattr(value, field.name) for field in dataclasses.fields(value) if field.compare)
    if type(value).__module__ == "builtins" or not hasattr(value, "__dict__"):
        raise _OthersCode
    return vars(value).items()

"""Methods from the user's own modules, which a config names as `MODULE:NAME`."""

import ast
import functools
import hashlib
import importlib
import importlib.util
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from semix_jax.errors import UsageError, first_line, suggest

_LIBRARY_FOLDERS = ("site-packages", "dist-packages")


def is_own(name: str) -> bool:
    return ":" in name


def load(name: str) -> Any:
    module, _, attribute = name.partition(":")
    defined = vars(_imported(module)[0])
    if attribute not in defined:
        choices = [each for each, value in defined.items() if callable(value)]
        raise UsageError(f"{module} defines no {attribute!r}. {suggest(attribute, choices)}")
    return defined[attribute]


def digest(method: str) -> str:
    """Changes with the code of a method's own parts. It is empty if there are none."""
    sources = [_imported(part.partition(":")[0])[1] for part in method.split("+") if is_own(part)]
    return hashlib.sha256(b"".join(sources)).hexdigest()[:8] if sources else ""


@functools.cache
def _imported(name: str) -> tuple[Any, bytes]:
    """Returns a module and its source. Both are read once, so a later edit cannot part them."""
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # Last, so that the user's files hide no library.
    try:
        module = importlib.import_module(name)
        file = Path(module.__file__ or "")
        root = file.parents[name.count(".") + (file.stem == "__init__")]
        sources: dict[str, bytes] = {}
        _add_sources(name, root, sources)
    except Exception as error:  # It is the user's own code.
        raise UsageError(
            f"Cannot import {name} ({type(error).__name__}: {first_line(error)}). Name a class in "
            "a working module of the current folder or the Python path: mine:Halves for mine.py."
        ) from error
    return module, b"".join(sources.values())


def _add_sources(name: str, root: Path, sources: dict[str, bytes]) -> None:
    """Follows imports within `root`. Among installed libraries, it stays in its own package."""
    place = root.joinpath(*name.split("."))
    file = next(filter(Path.is_file, (place / "__init__.py", place.with_suffix(".py"))), None)
    if file is None or name in sources:
        return
    sources[name] = file.read_bytes()
    package = name if file.stem == "__init__" else name.rpartition(".")[0]
    for other in _imports(sources[name], package):
        top = other.partition(".")[0]
        is_near = root.name not in _LIBRARY_FOLDERS or top == name.partition(".")[0]
        if is_near and top != "semix_jax":
            _add_sources(other, root, sources)


def _imports(source: bytes, package: str) -> Iterator[str]:
    """Yields every name that may be that of an imported module."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (origin, *(f"{origin}.{alias.name}" for alias in node.names))

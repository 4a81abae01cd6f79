"""Where a model folder may be written. It loads no JAX, so a refusal is quick."""

import re
from pathlib import Path

from semix_jax.errors import UsageError
from semix_jax.runtime import atomic

MANIFEST, HEADS, CARD = "classifier.json", "heads.safetensors", "README.md"
MEMORY, TEXTS = "memory.safetensors", "texts.json"
_REPLACEABLE = (MANIFEST, HEADS, CARD, MEMORY, ".DS_Store")


def check_destination(path: Path, overwrite: bool) -> None:
    """Allows a new or empty folder, and on request one that holds a model and nothing else."""
    if path.exists() and not path.is_dir():
        raise UsageError(f"{path} is a file. Choose a new folder for the model.")
    if path.resolve() == Path.cwd():
        raise UsageError("A model needs a folder of its own. Name one inside the current folder.")
    atomic.check_writable(path)
    if not (names := sorted(entry.name for entry in path.glob("*"))):
        return
    # A model of format 1 has no memory, so texts beside it are the user's own.
    own = (*_REPLACEABLE, TEXTS) if MEMORY in names else _REPLACEABLE
    others = [n for n in names if n not in own and not re.fullmatch(r"encoder_\d+", n)]
    if others or MANIFEST not in names:
        raise UsageError(
            f"{path} holds {(others or names)[0]}, which is not part of a model. "
            "Choose a new folder."
        )
    if not overwrite:
        raise UsageError(
            f"{path} holds a model already. Choose a new folder, or replace it with --overwrite "
            "(in Python, overwrite=True)."
        )

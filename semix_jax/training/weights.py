"""Trained weights on disk. No other module knows Orbax."""

from pathlib import Path

from flax import nnx


def save(model: nnx.Module, folder: Path) -> None:
    """Writes a nested dict of arrays. Orbax renames the folder once it is whole."""
    import orbax.checkpoint as ocp  # Slow to import, and most runs save nothing.

    with ocp.StandardCheckpointer() as checkpointer:
        checkpointer.save(folder.resolve(), nnx.to_pure_dict(nnx.state(model)))

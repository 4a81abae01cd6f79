"""What a user asks of a fit, and the defaults of the commands."""

from typing import NamedTuple

from semix_jax.data.labels import Label

DEFAULT_PRESET, ABSTAIN_RATE, SUGGESTIONS = "accurate", 0.1, 20


class Settings(NamedTuple):
    """What the user asked of `fit`. `Classifier` describes the fields."""

    preset: str = DEFAULT_PRESET
    seed: int = 0
    encoder: str | None = None
    method: str | None = None
    class_names: list[str] | None = None
    columns: list[Label] | None = None  # If the labels came as a matrix, its classes in order.
    classes: list[tuple[Label, str]] | None = None  # Each with a description, which may be empty.
    class_mix: str | list[float] | list[tuple[Label, float]] | None = None
    headers: list[list[str]] | None = None  # Over the text, any second text and any named label.

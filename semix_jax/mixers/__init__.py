"""Mixup methods. Each runs the forward pass, and returns logits for a batch and its mixtures."""

import importlib
from collections.abc import Callable

from semix_jax.mixers.base import Mixer, Setting

_METHODS = (  # Each is a module here with a `build` function.
    "embedmix",
    "senmixup",
    "ssmix",
    "tmix",
    "treemix",
    "wordmixup",
)

MIXERS: dict[str, Callable[[Setting], Mixer]] = {
    name: importlib.import_module(f"{__name__}.{name}").build for name in _METHODS
}

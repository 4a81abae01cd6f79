"""Few-shot text classification with self-evolution mixup.

The public surface is the command lines, the config fields, `semix_jax.methods` and the names in
`__all__`. Every other module is internal and may change.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from semix_jax import config
    from semix_jax.classifier.estimator import Classifier

__all__ = ["Classifier", "__version__", "config"]
__version__ = "0.4.0"


def __getattr__(name: str) -> Any:
    """Imports on first use, so that the commands start quickly."""
    if name == "config":
        return importlib.import_module("semix_jax.config")
    if name != "Classifier":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from semix_jax.classifier.estimator import Classifier

    return Classifier

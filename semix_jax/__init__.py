"""Few-shot text classification with self-evolution mixup.

The public surface is the command line, the config fields and the names in `__all__`.
Every other module is internal and may change.
"""

from semix_jax import config

__all__ = ["__version__", "config"]
__version__ = "0.1.0"

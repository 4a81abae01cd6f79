"""Whether there is a GPU or TPU, found without importing JAX where it could have none."""

import importlib.util


def are_present() -> bool:
    if not any(map(importlib.util.find_spec, ("jax_plugins", "libtpu"))):
        return False
    import jax

    return jax.default_backend() != "cpu"

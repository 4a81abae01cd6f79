"""A quick demo: TMix + SE with a small encoder, on packaged, model-labelled support messages.

python -m semix_jax.main --config=configs/demo.py
"""

import importlib.resources

from ml_collections import ConfigDict

from semix_jax import config as defaults


def get_config() -> ConfigDict:
    config = defaults.get_config()
    config.task = "demo"
    config.source = defaults.source(
        folder=str(importlib.resources.files("semix_jax.data") / "demo"),
        classes=("billing", "delivery", "returns", "account", "technical"),
        evaluation=("test",),
    )
    config.encoder = "sentence-transformers/all-MiniLM-L6-v2"
    config.seeds = (0,)
    config.stage1.epochs = 5
    return config

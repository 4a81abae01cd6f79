"""MRPC (whether two sentences are paraphrases) from 10 examples a class.

python -m semix_jax.main --config=configs/mrpc.py --workdir=runs/mrpc
"""

from ml_collections import ConfigDict

from semix_jax import config as defaults


def get_config() -> ConfigDict:
    config = defaults.get_config()
    config.task = "mrpc"
    config.source = defaults.source(
        folder="mrpc",
        hub="nyu-mll/glue",
        subset="mrpc",
        classes=("not_equivalent", "equivalent"),
    )
    return config

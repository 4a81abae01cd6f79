"""SST-2 (sentiment of film reviews) from 10 examples a class.

python -m semix_jax.main --config=configs/sst2.py --workdir=runs/sst2
"""

from ml_collections import ConfigDict

from semix_jax import config as defaults


def get_config() -> ConfigDict:
    config = defaults.get_config()
    config.task = "sst2"
    config.source = defaults.source(
        folder="sst2",
        hub="nyu-mll/glue",
        subset="sst2",
        classes=("negative", "positive"),
    )
    return config

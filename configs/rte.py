"""RTE (entailment between two sentences) from 10 examples a class.

python -m semix_jax.main --config=configs/rte.py --workdir=runs/rte
"""

from ml_collections import ConfigDict

from semix_jax import config as defaults


def get_config() -> ConfigDict:
    config = defaults.get_config()
    config.task = "rte"
    config.source = defaults.source(
        folder="rte",
        hub="nyu-mll/glue",
        subset="rte",
        classes=("entailment", "not_entailment"),
    )
    return config

"""CommitmentBank (three-way entailment) from 10 examples a class.

python -m semix_jax.main --config=configs/cb.py --workdir=runs/cb
"""

from ml_collections import ConfigDict

from semix_jax import config as defaults


def get_config() -> ConfigDict:
    config = defaults.get_config()
    config.task = "cb"
    config.source = defaults.source(
        folder="cb",
        hub="aps/super_glue",
        subset="cb",
        classes=("entailment", "contradiction", "neutral"),
    )
    return config

"""SUBJ (subjective or objective sentences) from 10 examples a class.

python -m semix_jax.main --config=configs/subj.py --workdir=runs/subj
"""

from ml_collections import ConfigDict

from semix_jax import config as defaults


def get_config() -> ConfigDict:
    config = defaults.get_config()
    config.task = "subj"
    config.source = defaults.source(
        folder="subj",
        hub="SetFit/subj",
        classes=("objective", "subjective"),
        evaluation=("test",),
    )
    return config

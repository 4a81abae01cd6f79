"""Subj, cross-validated over all 10,000 sentences, by the protocol of Guo et al.

python -m semix_jax.main --config=configs/guo_subj.py --workdir=runs/guo_subj
"""

from ml_collections import ConfigDict

from semix_jax import config as defaults


def get_config() -> ConfigDict:
    config = defaults.get_guo_config()
    config.task = "guo_subj"
    config.source = defaults.source(
        folder="subj",
        hub="SetFit/subj",
        classes=("objective", "subjective"),
        train=("train", "test"),
        evaluation=(),
    )
    config.data.folds = 10
    config.data.dev_fraction = 0.1
    return config

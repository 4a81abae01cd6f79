"""MR, cross-validated over all 10,662 reviews, by the protocol of Guo et al.

python -m semix_jax.main --config=configs/guo_mr.py --workdir=runs/guo_mr
"""

from ml_collections import ConfigDict

from semix_jax import config as defaults


def get_config() -> ConfigDict:
    config = defaults.get_guo_config()
    config.task = "guo_mr"
    config.source = defaults.source(
        folder="rotten_tomatoes",
        hub="cornell-movie-review-data/rotten_tomatoes",
        classes=("neg", "pos"),
        train=("train", "validation", "test"),
        evaluation=(),
    )
    config.data.folds = 10
    config.data.dev_fraction = 0.1
    return config

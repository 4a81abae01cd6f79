"""Rotten Tomatoes (sentiment of film reviews) from 10 examples a class.

python -m semix_jax.main --config=configs/rotten_tomatoes.py --workdir=runs/rotten_tomatoes
"""

from ml_collections import ConfigDict

from semix_jax import config as defaults


def get_config() -> ConfigDict:
    config = defaults.get_config()
    config.task = "rotten_tomatoes"
    config.source = defaults.source(
        folder="rotten_tomatoes",
        hub="cornell-movie-review-data/rotten_tomatoes",
        classes=("neg", "pos"),
    )
    return config

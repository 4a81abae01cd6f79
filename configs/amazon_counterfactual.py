"""Amazon counterfactual (reviews that say what might have been) from 10 examples a class.

python -m semix_jax.main --config=configs/amazon_counterfactual.py --workdir=runs/amazon
"""

from ml_collections import ConfigDict

from semix_jax import config as defaults


def get_config() -> ConfigDict:
    config = defaults.get_config()
    config.task = "amazon_counterfactual"
    config.source = defaults.source(
        folder="amazon_counterfactual",
        hub="SetFit/amazon_counterfactual_en",
        classes=("not-counterfactual", "counterfactual"),
        evaluation=("test",),
    )
    return config

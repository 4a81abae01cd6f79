"""SST-1 (five degrees of sentiment) by the protocol of Guo et al.

python -m semix_jax.main --config=configs/guo_sst1.py --workdir=runs/guo_sst1
"""

from ml_collections import ConfigDict

from semix_jax import config as defaults


def get_config() -> ConfigDict:
    config = defaults.get_guo_config()
    config.task = "guo_sst1"
    config.source = defaults.source(
        folder="sst1",
        hub="SetFit/sst5",
        classes=("very negative", "negative", "neutral", "positive", "very positive"),
        dev=("validation",),
        evaluation=("test",),
    )
    # The training rows are phrases, which are not on the Hub: docs/data.md says how to make them.
    config.source.train.folder = "sst1_phrases"
    config.source.train.hub = ""
    return config

"""SST-2, trained on phrases and tested on sentences, by the protocol of Guo et al.

python -m semix_jax.main --config=configs/guo_sst2.py --workdir=runs/guo_sst2
"""

from ml_collections import ConfigDict

from semix_jax import config as defaults


def get_config() -> ConfigDict:
    config = defaults.get_guo_config()
    config.task = "guo_sst2"
    config.source = defaults.source(
        folder="sst2",
        hub="nyu-mll/glue",
        subset="sst2",
        classes=("negative", "positive"),
        dev=("validation",),
        evaluation=("test",),
    )
    # GLUE withholds the test labels, so they come from another copy.
    config.source.eval.hub = "SetFit/sst2"
    config.source.eval.subset = ""
    return config

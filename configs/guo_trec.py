"""TREC (six kinds of question) by the protocol of Guo et al.

python -m semix_jax.main --config=configs/guo_trec.py --workdir=runs/guo_trec
"""

from ml_collections import ConfigDict

from semix_jax import config as defaults


def get_config() -> ConfigDict:
    config = defaults.get_guo_config()
    config.task = "guo_trec"
    config.source = defaults.source(
        folder="trec",
        hub="SetFit/TREC-QC",
        classes=("DESC", "ENTY", "ABBR", "HUM", "NUM", "LOC"),
        evaluation=("test",),
        label_column="label_coarse",
    )
    config.data.dev_fraction = 0.1
    config.words.lowercase = False
    return config

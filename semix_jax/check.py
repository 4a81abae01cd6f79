"""Compiles a config for a TPU slice without using one, and says whether it fits in memory.

python -m semix_jax.check --config=configs/rte.py --topology=v5e:4x4 [--config.FIELD=VALUE ...]
"""

import sys
from collections.abc import Sequence

from absl import app, flags
from ml_collections import config_flags

from semix_jax.cli import config_flag, process
from semix_jax.experiment.topology import Topology

_CONFIG = config_flags.DEFINE_config_file("config", None, config_flag.HELP)
_TOPOLOGY = flags.DEFINE_string("topology", "", "Such as v5e:4x4, v6e:2x4, v4:2x2x1 or v5p:2x2x2.")


def main(argv: Sequence[str]) -> None:
    topology = Topology.parse(_TOPOLOGY.value)
    topology.pretend()
    process.prepare()
    from semix_jax.experiment import rehearsal  # After prepare(), since it starts JAX.

    report = rehearsal.rehearse(_CONFIG.value, topology)
    print(report.render())
    if not report.fits:
        sys.exit(2)


if __name__ == "__main__":
    with process.reporting_faults():
        app.run(main, flags_parser=config_flag.parse)

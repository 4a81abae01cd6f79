"""Runs one experiment over several seeds and prints a table of scores.

python -m semix_jax.main --config=configs/rte.py [--workdir=DIR] [--config.FIELD=VALUE ...]
"""

import datetime
import sys
from collections.abc import Sequence

from absl import app, flags
from ml_collections import config_flags

from semix_jax.cli import config_flag, process
from semix_jax.errors import UsageError
from semix_jax.paths import user_path

_CONFIG = config_flags.DEFINE_config_file(
    "config", None, "A config file, or the name of a packaged one, such as rte."
)
_WORKDIR = flags.DEFINE_string(
    "workdir", None, "The folder for results; finished seeds in it are kept. Default: under runs/."
)


def main(argv: Sequence[str]) -> None:
    process.prepare()
    from semix_jax import experiment  # After prepare(), since it starts JAX.
    from semix_jax.results import table

    if "://" in (_WORKDIR.value or ""):
        raise UsageError("--workdir must be a local folder. Copy the results from there.")
    now = datetime.datetime.now().strftime("%Y%m%d-%H%M%S-%f")[:-3]
    workdir = user_path(_WORKDIR.value or f"runs/{now}")
    print(table.render(experiment.run(_CONFIG.value, workdir)))
    print(f"Results are in {workdir}.", file=sys.stderr)


if __name__ == "__main__":
    with process.reporting_faults("Stopped. With the same --workdir, finished seeds are kept."):
        app.run(main, flags_parser=config_flag.parse)

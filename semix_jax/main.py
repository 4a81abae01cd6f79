"""Runs one experiment over several seeds and prints a table of scores.

python -m semix_jax.main --config=configs/rte.py [--workdir=DIR] [--config.FIELD=VALUE ...]
"""

import datetime
import re
import sys
from collections.abc import Sequence

from absl import app, flags
from ml_collections import config_flags

from semix_jax.cli import cluster, config_flag, process
from semix_jax.errors import UsageError
from semix_jax.runtime.paths import user_path

_CONFIG = config_flags.DEFINE_config_file("config", None, config_flag.HELP)
_WORKDIR = flags.DEFINE_string(
    "workdir", None, "A folder or gs:// URL for results, and to resume from. Default: in runs/."
)


def main(argv: Sequence[str]) -> None:
    if re.match(r"(?!gs://.)\w+://", _WORKDIR.value or ""):
        raise UsageError("--workdir must be a local folder or gs://BUCKET/NAME.")
    process.prepare()
    with cluster.joined():
        from semix_jax.experiment import runner  # After prepare(), since they start JAX.
        from semix_jax.results import storage, table
        from semix_jax.runtime import hosts

        now = datetime.datetime.now().strftime("%Y%m%d-%H%M%S-%f")[:-3]
        name = _WORKDIR.value or hosts.on_leader(lambda: f"runs/{now}")
        workdir = name if storage.is_remote(name) else user_path(name)
        results = runner.run(_CONFIG.value, workdir)
        if hosts.is_leader():
            print(table.render(results))
            print(f"Results are in {workdir}.", file=sys.stderr)


if __name__ == "__main__":
    with process.reporting_faults("Stopped. With the same --workdir, the run goes on."):
        app.run(main, flags_parser=config_flag.parse)

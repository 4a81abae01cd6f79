"""`semix sweep`."""

import argparse
import logging
import re

from semix_jax.cli import process
from semix_jax.config import files as config_files
from semix_jax.errors import UsageError

_log = logging.getLogger(__name__)


def run(arguments: argparse.Namespace) -> None:
    paths = [config_files.locate(name, config_files.SWEEPS) for name in arguments.sweeps]
    if len({path.stem for path in paths}) < len(paths):
        raise UsageError("Two sweeps have one name, so their lines would mix. Rename one file.")
    match = re.fullmatch(r"(\d+)/(\d+)", arguments.part)
    if not match or int(match[1]) >= int(match[2]):
        raise UsageError("--part is I/N, with I counting from 0, such as 0/4.")
    if any(re.match(r"\w+:/", str(path)) for path in (arguments.workdir, arguments.out)):
        raise UsageError("A sweep writes to local folders. Give one, or mount the bucket.")
    process.prepare()
    from semix_jax.studies import grid, sweep  # They start JAX.

    cells = [cell for path in paths for cell in grid.cells(path, arguments.overrides)]
    out = arguments.out or arguments.workdir
    sweep.run(cells, arguments.workdir, out, (int(match[1]), int(match[2])))
    _log.info("The lines are in %s. `semix report` makes their tables.", out)

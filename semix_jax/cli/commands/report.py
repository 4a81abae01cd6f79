"""`semix report`."""

import argparse

from semix_jax.errors import UsageError
from semix_jax.runtime import atomic
from semix_jax.studies import lines, report, workdirs


def run(arguments: argparse.Namespace) -> None:
    if not (found := lines.read(arguments.folder) + workdirs.read(arguments.folder)):
        raise UsageError(
            f"{arguments.folder} has no results. Give the folder of a sweep, or the workdir of a "
            "finished experiment."
        )
    files = {arguments.out / name: content for name, content in report.files(found).items()}
    for path in files:
        atomic.check_free(path, arguments.overwrite)
    for path, content in files.items():
        with atomic.file(path) as partial:
            partial.write_bytes(content)
    print(arguments.out / report.PAGE)

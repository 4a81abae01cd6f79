"""`semix label`."""

import argparse
import logging
import os
import sys

import threadpoolctl

from semix_jax.cli import process, reading


def run(arguments: argparse.Namespace) -> None:
    process.prepare_to_predict()
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    from semix_jax.page import project, server  # They load OpenMP, which reads that.

    # A refit is small, and a pool of threads would spin while the encoder has the cores.
    threadpoolctl.threadpool_limits(1)
    with server.listen(arguments.port) as listener:
        opened = project.Project(arguments.file, reading.hints(arguments), arguments.encoder)
        sys.setswitchinterval(0.0005)  # A key must not queue behind the work in the background.
        logging.getLogger("semix_jax").setLevel(logging.ERROR)  # From here on, the page reports.
        print(
            f"Answers are saved in {opened.file.path}. Ctrl-C stops the page, which is at",
            file=sys.stderr,
        )
        server.serve(opened, listener, not arguments.no_browser)

"""The page's full fit. It has a process of its own, so that it can be stopped at any point."""

import json
import logging
import os
import signal
import sys
import threading
from pathlib import Path

from semix_jax.classifier.model import storage
from semix_jax.classifier.model.settings import Settings
from semix_jax.cli import process
from semix_jax.data.labels import Row
from semix_jax.runtime import progress


def main() -> None:
    """Reads what `finish.Job` sends on standard input."""
    request = json.loads(sys.stdin.readline())
    threading.Thread(target=_stop_with_the_page, daemon=True).start()
    process.prepare()
    progress.SECONDS_BETWEEN_LINES = 0.5
    logging.getLogger("semix_jax.training").setLevel(logging.WARNING)
    from semix_jax.classifier import fit  # It starts JAX.

    rows = [
        Row(number, tuple(text), tuple(label) if isinstance(label, list) else label, *origin)
        for number, text, label, *origin in request["rows"]
    ]
    unlabelled = list(map(tuple, request["unlabelled"]))
    fitted = fit.fit(rows, Settings(*request["settings"]), None, unlabelled)
    storage.save(fitted.without_texts(), Path(request["out"]), overwrite=False)


def _stop_with_the_page() -> None:
    os.read(sys.stdin.fileno(), 1)  # It returns when the pipe closes.
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    with process.reporting_faults():
        main()

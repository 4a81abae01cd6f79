"""Where the `semix` command starts."""

import os
import signal


def main() -> None:
    # Until `cli.signals` takes over, Ctrl-C ends the imports below without a traceback.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # JAX would take three quarters of a GPU, which others may be using.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    from semix_jax.cli import semix

    semix.main()

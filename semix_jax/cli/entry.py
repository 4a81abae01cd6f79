"""Where the `semix` command starts."""

import signal


def main() -> None:
    # Until `cli.signals` takes over, Ctrl-C ends the imports below without a traceback.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from semix_jax.cli import semix

    semix.main()

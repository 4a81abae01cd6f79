"""`python -m semix_jax` is the `semix` command, for a checkout that is not installed."""

from semix_jax.cli.entry import main

main()

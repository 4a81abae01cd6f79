"""`semix store`: the vectors that are kept between commands."""

import argparse

from semix_jax.classifier.views import store


def run(arguments: argparse.Namespace) -> None:
    if arguments.clear:
        store.clear()
    size = store.path().stat().st_size if store.path().exists() else 0
    print(f"{store.path()} holds {size / 1e6:,.0f} MB, of at most {store.most_bytes() / 1e6:,.0f}.")

"""The flags that say how to read a file."""

import argparse

from semix_jax.data import tables


def hints(arguments: argparse.Namespace) -> tables.Hints:
    columns = (arguments.text_column, arguments.pair_column, arguments.label_column)
    return tables.Hints(*columns, arguments.encoding)

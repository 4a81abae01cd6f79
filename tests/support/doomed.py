"""The experiments' command, in a process that signals itself at a chosen call.

python doomed.py SIGNAL MODULE.NAME CALL FLAG...
"""

import itertools
import os
import pkgutil
import runpy
import signal
import sys

_, name, target, fatal, *flags = sys.argv
owner, _, attribute = target.rpartition(".")
owner, calls = pkgutil.resolve_name(owner), itertools.count(1)
original = getattr(owner, attribute)


def counted(*args, **options):
    if next(calls) == int(fatal):
        os.kill(os.getpid(), signal.Signals[name])
    return original(*args, **options)


setattr(owner, attribute, counted)
sys.argv[1:] = flags
runpy.run_module("semix_jax.main", run_name="__main__")

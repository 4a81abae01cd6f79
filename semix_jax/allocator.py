"""Reusing a train step's scratch memory on CPU, where the C library is glibc.

XLA allocates that memory afresh at every step, and faulting the gigabytes back in costs a
sixth of BERT's step.
"""

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


def keep_freed_memory() -> None:
    """Holds on to large blocks. Only the main arena can, so call it before threads start."""
    if _GLIBC:
        for option, value in ((_M_ARENA_MAX, 1), (_M_MMAP_MAX, 0), (_M_TRIM_THRESHOLD, -1)):
            _GLIBC.mallopt(option, value)


def release_freed_memory() -> None:
    """Returns the kept blocks to the system, for when blocks of other sizes will follow."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)

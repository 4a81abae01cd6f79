"""Reusing a train step's scratch memory on CPU, where the C library is glibc.

XLA allocates that memory afresh at every step, and faulting the gigabytes back in costs a
sixth of BERT's step.
"""

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_ALIGNMENT_SLACK = 96  # What glibc adds to a request for XLA's 64-byte alignment.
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


class Scratch:
    """Keeps fragmentation from leaving an old block in memory beside a new one."""

    def __init__(self) -> None:
        self._addresses: dict[int, int] = {}

    def expect(self, size: int) -> None:
        """Releases the kept blocks, unless the next block of this size will reuse its last."""
        if not _GLIBC:
            return
        _GLIBC.malloc.restype = ctypes.c_void_p
        address = _GLIBC.malloc(ctypes.c_size_t(size + _ALIGNMENT_SLACK))
        _GLIBC.free(ctypes.c_void_p(address))
        if abs(address - self._addresses.get(size, 0)) > size // 8:
            release_freed_memory()
        self._addresses[size] = address

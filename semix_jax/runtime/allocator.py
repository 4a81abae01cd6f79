"""Makes glibc reuse a train step's temporary memory on CPU.

XLA allocates that memory again at every step. If it went back to the system in between, page
faults would take a sixth of BERT's step or more.
"""

import ctypes
import mmap
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_ALIGNMENT_SLACK = 96  # What glibc adds to a request for XLA's 64-byte alignment.
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4
_SMALL = 100_000_000  # Bytes; a second block of this size is not worth looking for.


def keep_freed_memory() -> None:
    """Stops glibc from returning the main thread's large freed blocks to the system."""
    if _GLIBC:
        for option, value in ((_M_MMAP_MAX, 0), (_M_TRIM_THRESHOLD, -1)):
            _GLIBC.mallopt(option, value)


def expect(size: int) -> None:
    """Returns the kept memory to the system, unless an allocation of `size` would reuse it.

    Fragmentation would otherwise leave an old block in memory beside a new one.
    """
    if not _GLIBC or size < _SMALL:
        return
    _GLIBC.malloc.restype = ctypes.c_void_p
    address = _GLIBC.malloc(ctypes.c_size_t(size + _ALIGNMENT_SLACK)) or 0
    is_resident = ctypes.create_string_buffer(size // mmap.PAGESIZE)
    first_page = ctypes.c_void_p(address - address % mmap.PAGESIZE)
    _GLIBC.mincore(first_page, ctypes.c_size_t(len(is_resident) * mmap.PAGESIZE), is_resident)
    _GLIBC.free(ctypes.c_void_p(address))
    if is_resident.raw.count(0) > len(is_resident) / 3:
        _GLIBC.malloc_trim(0)

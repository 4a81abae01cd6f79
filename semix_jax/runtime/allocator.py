"""Makes glibc reuse a train step's temporary memory on CPU.

XLA allocates that memory again at every step. If it went back to the system in between, page
faults would take a sixth of BERT's step or more.
"""

import ctypes
import gc
import platform

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # See `man mallopt`.


def keep_freed_memory() -> None:
    """Stops glibc from returning the main thread's large freed blocks to the system."""
    if platform.libc_ver()[0] == "glibc":
        for option, value in ((_M_MMAP_MAX, 0), (_M_TRIM_THRESHOLD, -1)):
            ctypes.CDLL(None).mallopt(option, value)


def release_freed_memory() -> None:
    """Returns it after all. Blocks that a long job has freed seldom fit its later requests."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)

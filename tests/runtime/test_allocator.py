import platform
import subprocess
import sys

import pytest

# In a process of its own, since the settings cannot be undone.
PROGRAM = """
import ctypes, pathlib
from semix_jax.runtime import allocator

libc, size = ctypes.CDLL(None), 200_000_000
libc.malloc.restype = ctypes.c_void_p
allocator.keep_freed_memory()

def step():
    allocator.expect(size)
    pages = int(pathlib.Path("/proc/self/statm").read_text().split()[1])
    print(pages * libc.getpagesize() > size * 0.75)
    block = ctypes.c_void_p(libc.malloc(size))
    ctypes.memset(block, 1, size)
    libc.free(block)

step()
step()
libc.malloc(size // 2)  # Takes part of the kept block.
step()
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is tuned")
def test_a_block_is_kept_until_it_cannot_be_reused():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert done.stdout.split() == ["False", "True", "False"], done.stderr

import platform
import subprocess
import sys

import pytest

# In a process of its own, since the settings cannot be undone.
PROGRAM = """
import resource
from semix_jax.runtime import allocator

def page_faults_of_a_second_step():
    for _ in range(2):
        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        bytearray(200_000_000)
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

usual = page_faults_of_a_second_step()
allocator.keep_freed_memory()
print(usual, page_faults_of_a_second_step())
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is tuned")
def test_a_freed_block_is_reused():
    usual, kept = map(int, subprocess.check_output([sys.executable, "-c", PROGRAM]).split())
    assert kept < usual / 10


RELEASING = """
import psutil
from semix_jax.runtime import allocator

allocator.keep_freed_memory()
b"x" * 2**27
kept = psutil.Process().memory_info().rss
allocator.release_freed_memory()
print(kept - psutil.Process().memory_info().rss)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is tuned")
def test_kept_memory_can_be_given_back():
    assert int(subprocess.check_output([sys.executable, "-c", RELEASING])) > 0.9 * 2**27

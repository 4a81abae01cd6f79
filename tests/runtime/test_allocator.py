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

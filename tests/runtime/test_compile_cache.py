import os
import subprocess
import sys
from pathlib import Path

from semix_jax.runtime import compile_cache

# Prints how many functions came from the cache.
PROGRAM = """
from semix_jax.cli import process
process.prepare()

import jax, numpy
events = []
jax.monitoring.register_event_listener(lambda event, **_: events.append(event))
assert jax.jit(lambda x: 2 * x)(numpy.float32(3)) == 6
print(events.count("/jax/compilation_cache/cache_hits"))
"""


def run(folder):
    environment = os.environ | {"XDG_CACHE_HOME": str(folder), "JAX_PLATFORMS": "cpu"}
    del environment["JAX_COMPILATION_CACHE_DIR"]
    command, root = [sys.executable, "-c", PROGRAM], Path(__file__).parents[2]
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return int(done.stdout)


def test_a_command_trims_the_cache_and_outlives_a_truncated_entry(tmp_path):
    assert run(tmp_path) == 0
    entry, *others = tmp_path.glob("semix_jax/compiled/*-cache")
    assert run(tmp_path) == 1 + len(others)
    os.truncate(entry, entry.stat().st_size // 2)
    with (large := entry.with_name("large-cache")).open("wb") as file:
        file.truncate(2**30)  # Sparse, so it takes no space.
    os.utime(large, (0, 0))
    assert run(tmp_path) == len(others)
    assert not large.exists()


def test_the_least_recently_used_entries_go_first(tmp_path, monkeypatch):
    monkeypatch.setattr(compile_cache, "MAX_BYTES", 25)
    for name, read_and_written in {"a": (4, 1), "b": (2, 2), "c": (3, 3)}.items():
        (path := tmp_path / f"{name}-cache").write_bytes(bytes(10))
        os.utime(path, read_and_written)
    compile_cache.trim(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a-cache", "c-cache"]

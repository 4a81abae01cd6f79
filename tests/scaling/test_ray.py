"""The docs' recipe for Ray Data, in a network that has only loopback.

Ray asks a cloud's metadata server where it runs, and has no setting that surely stops that.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from semix_jax import Classifier
from tests.support import tiny

ROOT = Path(__file__).parents[2]
OFFLINE = "unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "-"
START = """
import ray, runpy
ray.init(num_cpus=4, include_dashboard=False, object_store_memory=10**8)
runpy.run_path("label.py", run_name="__main__")
"""


@pytest.mark.full
def test_two_workers_label_a_parquet_data_set(tmp_path):
    if subprocess.run([*OFFLINE, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no network namespace")
    recipe = re.search("```py\n(.*?)```", (ROOT / "docs/scaling.md").read_text(), re.DOTALL)[1]
    (tmp_path / "label.py").write_text(recipe)
    (tmp_path / "in").mkdir()
    texts = [*tiny.SENTENCES[:39], None]
    for start in range(0, 40, 10):
        part = {"id": range(start, start + 10), "text": texts[start : start + 10]}
        pq.write_table(pa.table(part), tmp_path / f"in/{start}.parquet")

    folder = ROOT / "tests/classifier/format_4"
    command = *OFFLINE, sys.executable, "-c", START, folder, "in", "out", "2"
    environment = os.environ | {"RAY_USAGE_STATS_ENABLED": "0"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr.decode()[-3000:]

    found, model = (
        pq.read_table(tmp_path / "out").sort_by("id").to_pydict(),
        Classifier.load(folder),
    )
    texts[-1] = ""
    assert found["predicted_label"] == model.predict(texts).tolist()
    np.testing.assert_allclose(found["confidence"], model.predict_proba(texts).max(1), atol=1e-5)

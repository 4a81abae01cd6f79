import json
import os
import re
import subprocess
import sys

import pytest

from semix_jax.config.files import CONFIGS


def command(folder, *arguments):
    environment = os.environ | {"XDG_CACHE_HOME": str(folder), "PYTHONPATH": str(CONFIGS.parent)}
    return subprocess.run(
        [sys.executable, "-m", "semix_jax.main", *arguments],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
    )


def test_the_table_goes_to_stdout_and_progress_to_stderr(tmp_path):
    fields = [
        "method=none",
        "encoder=lstm",
        "seeds=0,1",
        "stage2.updates=0",
        "data.shots=1",
    ]
    done = command(tmp_path, *(f"--config.{field}" for field in fields), "--config", "demo")
    assert done.returncode == 0, done.stderr
    (path,) = tmp_path.glob("runs/*/results.json")
    results = json.loads(path.read_bytes())
    mean, spread = (100 * results[name]["accuracy"] for name in ("mean", "std"))
    assert re.search(rf"mean +{mean:.1f} ± {spread:.1f}", done.stdout)
    assert re.search(r"majority class +20\.0 +6\.7", done.stdout)
    assert "seed 1 stage 1" in done.stderr
    assert "stage 1" not in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--config=NAME"),
        (["--config=rtee"], "Did you mean rte?"),
        (["--config=broken.py"], "broken.py does not give a config"),
        (["--config=demo", "--config.data.shot=3"], "Did you mean data.shots?"),
        (["--config=demo", "--config.shots=3"], "Did you mean data.shots?"),
        (["--config=demo", "--config.data.shots=many"], "data.shots"),
        (["--config=demo", "--config.seeds=(0,", "1)"], "flag"),
        (["--config=demo", "--wordir=x"], "wordir"),
        (["--config=demo", "--workdir=s3://bucket"], "gs://BUCKET"),
        (["--config=demo", "--num_processes=2"], "--coordinator_address=HOST:PORT"),
        (["--config=demo", "--config.method=mixup"], "no method 'mixup'"),
    ],
)
def test_mistakes_get_one_line(tmp_path, arguments, message):
    (tmp_path / "broken.py").write_text("def get_config(:")
    done = command(tmp_path, *arguments)
    assert done.returncode == 1
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert not (tmp_path / "runs").exists()

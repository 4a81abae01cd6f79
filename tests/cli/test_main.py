import json
import os
import re
import subprocess
import sys

import pytest

from semix_jax.config.files import CONFIGS


def command(folder, *arguments, module="main"):
    path = os.pathsep.join(map(str, [CONFIGS.parent, folder]))
    environment = os.environ | {"XDG_CACHE_HOME": str(folder), "PYTHONPATH": path}
    return subprocess.run(
        [sys.executable, "-m", f"semix_jax.{module}", *arguments],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
    )


def test_the_table_goes_to_stdout_and_messages_to_stderr(tmp_path):
    fields = [
        "method=none",
        "encoder=lstm",
        "seeds=0,1",
        "words.width=8",
        "stage1.updates=1",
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
    assert "Results are in runs/" in done.stderr
    assert "Results are in" not in done.stdout
    assert "%|" not in done.stderr  # A progress bar needs a terminal.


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


@pytest.mark.parametrize(
    ("module", "arguments", "flag"),
    [
        ("main", "--config=demo --config rte", "--config"),
        ("main", "--config=demo --workdir a --workdir=b", "--workdir"),
        ("main", "--config=demo --config.seeds=0 --config.seeds=1", "--config.seeds"),
        ("main", "--config=demo --config.words.frozen --noconfig.words.frozen", "frozen"),
        ("check", "--config=demo --topology=v5e:2x2 -topology v5e:4x4", "--topology"),
    ],
)
def test_a_flag_given_twice_is_refused(tmp_path, module, arguments, flag):
    done = command(tmp_path, *arguments.split(), module=module)
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert f"{flag} is given twice" in line


def test_a_flag_may_be_repeated_where_no_value_is_lost(tmp_path):
    repeats = "--config=demo", "--config", "demo", "--local_device_ids=0", "--local_device_ids=1"
    assert "--workdir must be" in command(tmp_path, *repeats, "--workdir=s3://bucket").stderr


@pytest.mark.parametrize(
    ("module", "arguments", "expected"),
    [
        ("main", ["--help"], ["--workdir", "--config.method=tmix+se", "per_stage, per_epoch"]),
        ("main", ["--config=guo_trec", "-h"], ["--config.encoder=cnn", "--config.data.train_file"]),
        ("check", ["--help"], ["--topology", "--config.batch_size=32"]),
    ],
)
def test_help_lists_the_fields(tmp_path, module, arguments, expected):
    done = command(tmp_path, *arguments, module=module)
    assert (done.returncode, done.stderr) == (0, "")
    assert [each for each in expected if each not in done.stdout] == []


def test_training_needs_none_of_the_packages_that_a_gpu_machine_may_lack(tmp_path, tiny_bert):
    absent = "datasets jax2onnx openpyxl py3langid python_calamine tensorboardX"
    block = f"import sys; sys.modules.update(dict.fromkeys({absent!r}.split()))"
    (tmp_path / "sitecustomize.py").write_text(f"{block}\nimport semix_jax.studies.sweep")
    fields = f"encoder={tiny_bert}", "seeds=0", "stage1.updates=0", "stage2.updates=1"
    done = command(tmp_path, "--config=demo", *(f"--config.{field}" for field in fields))
    assert done.returncode == 0 and "sitecustomize" not in done.stderr, done.stderr
    assert not list(tmp_path.glob("runs/*/seed_0/tensorboard"))


@pytest.mark.parametrize(("given", "expected"), [(None, "false"), ("true", "true")])
def test_semix_takes_a_gpus_memory_only_as_it_needs_it(tmp_path, monkeypatch, given, expected):
    name = "XLA_PYTHON_CLIENT_PREALLOCATE"
    monkeypatch.setenv(name, given) if given else monkeypatch.delenv(name, raising=False)
    at_exit = f"import atexit, os; atexit.register(lambda: print(os.environ.get({name!r})))"
    (tmp_path / "sitecustomize.py").write_text(at_exit)
    assert command(tmp_path, "--help", module="__main__").stdout.split()[-1] == expected

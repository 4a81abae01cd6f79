"""What holds for every script: lint, help, dry runs and bad input."""

import shlex
import shutil
import subprocess

import pytest

from tests.launch.world import LAUNCH
from tests.launch.world import world as world

RUN = "--workdir=gs://bucket/run -- --config=rte"
COMMANDS = {
    "create": "box --type=v6e-8",
    "setup": "box",
    "run": f"box {RUN}",
    "logs": "box --worker=1",
    "stop": "box",
    "fetch": "box --workdir=out",
    "delete": "box",
    "supervise": f"box --type=v6e-8 --spot {RUN}",
    "slurm": RUN,
}


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="shellcheck is not on PATH")
def test_shellcheck():
    scripts = sorted(LAUNCH.rglob("*.sh"))
    result = subprocess.run(["shellcheck", *scripts], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_every_script_has_help(world):
    assert {path.stem for path in LAUNCH.glob("*.sh")} == set(COMMANDS)
    for script in COMMANDS:
        output = world.run(script, "--help")
        assert output.startswith(f"Usage: {script}.sh")
        assert "--dry-run" in output


@pytest.mark.parametrize("api", ["tpu", "compute"])
def test_dry_runs_print_commands_and_change_nothing(world, api):
    before = set(world.root.rglob("*"))
    for script, words in COMMANDS.items():
        if api == "compute" and script != "slurm":
            words = "--api=compute " + words.replace("v6e-8", "ct6e-standard-4t --topology=4x4")
        output = world.run(script, "--dry-run", *words.split())
        programs = {shlex.split(line)[0] for line in output.splitlines()}
        assert programs & {"gcloud", "sbatch"}
        assert programs <= {"gcloud", "sbatch", "squeue", "cp", "mkdir", "tar", "mv"}
    assert world.lines("calls") == []
    assert set(world.root.rglob("*")) == before


def test_each_generation_gets_its_runtime(world):
    for given, sent, runtime in [
        ("v4-8", "v4-8", "tpu-ubuntu2204-base"),
        ("v5e-16", "v5litepod-16", "v2-alpha-tpuv5-lite"),
        ("v5p-8", "v5p-8", "v2-alpha-tpuv5"),
        ("v6e-4", "v6e-4", "v2-alpha-tpuv6e"),
    ]:
        words = world.run("create", "box", "--type", given, "--project=p", "--dry-run").split()
        assert {f"--accelerator-type={sent}", f"--version={runtime}", "--project=p"} <= set(words)
        assert "--spot" not in words


def test_bad_input_gets_one_line_and_calls_nothing(world):
    for command, cause in [
        ("create --type=v4-8", "NAME is missing"),
        ("create Box --type=v4-8", "lower-case"),
        ("create box other", "Unexpected argument other"),
        ("create box --type=v4-8 --zone=europe", "--zone="),
        ("create box --type --spot", "--type needs a value"),
        ("create box --type=v4-8 --type v4-16", "--type is given twice"),
        ("create box --type=v3-8", "v4-N"),
        ("create box --type=v4-8 --spot=no", "Unexpected argument --spot=no"),
        ("create box --type=v4-8 --api=gke", "tpu or compute"),
        ("create box --type=v4-8 --topology=4x4", "--api=compute"),
        ("create box --api=compute --type=v4-8", "--api=tpu"),
        ("create box --api=compute --type=ct6e-standard-4t --queued", "--api=tpu"),
        ("create box --api=compute --type=ct6e-standard-4t --topology=3x3", "whole hosts"),
        ("setup box --archive=missing.tar", "no file"),
        ("run box -- --config=rte", "--workdir is missing"),
        ("run box --workdir=s3://bucket -- --config=rte", "gs://"),
        ("run box --workdir=out", "--config="),
        ("run box --workdir=out --config=rte", "after a lone --"),
        ("run box --workdir=out -- --config=rte --workdir=other", "before the --"),
        ("logs box --worker=first", "whole number"),
        ("fetch box --workdir=out --out=launch", "another --out"),
        ("supervise box --type=v4-8 --workdir=out -- --config=rte", "gs://"),
        (f"slurm --nodes=0 {RUN}", "1 or more"),
        (f"slurm --time=soon {RUN}", "4:00:00"),
        (f"slurm --python=missing {RUN}", "--python"),
    ]:
        (line,) = world.run(*command.split(), status=1).splitlines()
        assert cause in line
    assert world.lines("calls") == []

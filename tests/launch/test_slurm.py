"""slurm.sh and its batch script, against the stub cluster."""

import os
import signal

import pytest

from tests.launch.world import AWKWARD
from tests.launch.world import world as world


def start_job(world, state="RUNNING", restarts=0):
    world.run("slurm", "--workdir=runs/a b", "--max-restarts=3", "--", *AWKWARD)
    command = (world.root / "job").read_bytes().split(b"\0")[:-1]
    return world.spawn(
        command, SLURM_JOB_ID="7", SLURM_RESTART_COUNT=str(restarts), JOB_STATE=state
    )


def test_a_workdir_is_submitted_once_with_a_task_for_each_gpu(world):
    options = ["--nodes=2", "--gpus-per-node=4", "--extra=--partition=gpu", "--", "--config=rte"]
    world.run("slurm", "--workdir=out", *options)
    assert "scancel 7" in world.run("slurm", "--workdir=./out/", *options)
    (call,) = world.calls("sbatch")
    wanted = "--nodes=2 --ntasks-per-node=4 --gpus-per-node=4 --partition=gpu --requeue"
    assert {*wanted.split(), "--signal=TERM@180"} <= set(call.split())
    world.run("slurm", "--workdir=other", *options)
    assert len(world.calls("sbatch")) == 2


@pytest.mark.parametrize("status", [0, 1])
def test_a_run_that_ends_by_itself_is_not_requeued(world, status):
    world.end_with(status)
    world.finish(start_job(world), status)
    assert world.starts()[0]["argv"] == ["--workdir=runs/a b", *AWKWARD]
    assert world.calls("scontrol") == []


@pytest.mark.parametrize(
    ("state", "restarts", "calls"),
    [("RUNNING", 2, ["scontrol requeue 7"]), ("RUNNING", 3, []), ("COMPLETING", 0, [])],
)
def test_sigterm_requeues_unless_cancelled_or_out_of_restarts(world, state, restarts, calls):
    job = start_job(world, state, restarts)
    world.starts(1)
    os.killpg(job.pid, signal.SIGTERM)
    world.finish(job, 143)
    assert world.calls("scontrol") == calls


def test_a_sweep_is_one_task_with_all_its_gpus(world):
    words = ["--workdir=out", "--gpus-per-node=4", "--", "sweep", "zheng_table1"]
    assert "cannot span nodes" in world.run("slurm", "--nodes=2", *words, status=1)
    world.run("slurm", *words)
    (call,) = world.calls("sbatch")
    assert {"--ntasks-per-node=1", "--gpus-per-node=4"} <= set(call.split())
    world.end_with(0)
    world.finish(world.spawn((world.root / "job").read_bytes().split(b"\0")[:-1]))
    assert world.starts()[0]["argv"] == ["sweep", "zheng_table1", "--workdir=out"]

"""Runs that are preempted, fail or are interrupted under supervise.sh."""

import os
import signal

import pytest

from tests.launch.world import AWKWARD, wait_for
from tests.launch.world import world as world

RUN = ["--workdir=gs://bucket/run", "--", *AWKWARD]


def supervise(world, options="--type=v6e-8"):
    return world.begin("supervise", "box", "--spot", *options.split(), *RUN)


def watched_starts(world, count):
    """Waits until the program has started and the supervisor has asked how it is."""
    starts = world.starts(count)
    asked = len(world.calls("status"))
    wait_for(lambda: len(world.calls("status")) > asked)
    return starts


@pytest.mark.parametrize(
    ("options", "hosts", "resource", "row"),
    [
        ("--type=v6e-8 --extra=--network=net", 1, "nodes/box", "box,PREEMPTED,1"),
        ("--type=v6e-16 --queued", 2, "requests/box", "box,SUSPENDING"),
        (
            "--api=compute --type=ct6e-standard-4t --topology=2x4",
            2,
            "instances/box-1",
            "box,box-1,TERMINATED",
        ),
    ],
)
def test_a_preempted_run_comes_back_with_the_same_code(world, options, hosts, resource, row):
    supervisor = supervise(world, options)
    watched_starts(world, hosts)
    (world.checkout / "mine.py").write_text("second")
    world.fault("offline", 2)
    world.fault("capacity")
    world.fault("queue", 8)
    world.write(resource, row)
    world.starts(2 * hosts)
    world.end_with(0)
    output = world.finish(supervisor)
    assert "ending with 0" in output
    assert "until you delete" not in output
    seen = [(start["argv"][1:], start["config"]) for start in world.starts()]
    assert seen == [(AWKWARD, "first")] * 2 * hosts
    assert world.resources() == []


def test_a_preemption_that_is_reported_late_is_no_failure(world):
    supervisor = supervise(world, "--type=v6e-8 --max-restarts=0")
    (start,) = watched_starts(world, 1)
    world.fault("hold")
    os.kill(start["pid"], signal.SIGTERM)
    wait_for(lambda: "The run has stopped" in supervisor.stdout.readline())
    world.write("nodes/box", "box,PREEMPTED,1")
    (world.root / "faults/hold").unlink()
    assert "Gave up after 0 restarts" in world.finish(supervisor, 1)
    assert world.resources() == []


def test_a_run_that_a_reboot_took_comes_back(world):
    supervisor = supervise(world)
    (start,) = watched_starts(world, 1)
    os.killpg(os.getpgid(start["pid"]), signal.SIGKILL)
    world.end_with(0)
    assert "restart 1" in world.finish(supervisor)
    assert len(world.starts()) == 2


def test_a_run_that_fails_by_itself_is_not_retried(world):
    world.end_with(1)
    output = world.finish(supervise(world), 1)
    assert "ending with 1" in output
    assert "not retried" in output
    assert len(world.starts()) == 1
    assert world.resources() == []


@pytest.mark.parametrize("fault", ["capacity", "install"])
def test_a_run_that_cannot_start_leaves_nothing(world, fault):
    world.fault(fault)
    assert "did not start" in world.finish(supervise(world), 1)
    assert len(world.calls("tpu-vm create")) == 1
    assert world.resources() == []


def test_ctrl_c_warns_and_only_the_same_command_takes_the_run_up(world):
    supervisor = supervise(world)
    watched_starts(world, 1)
    os.killpg(supervisor.pid, signal.SIGINT)
    assert "delete.sh" in world.finish(supervisor, 130)

    other = world.run("supervise", "box", "--type=v6e-8", *RUN, "more", status=1)
    assert "delete.sh" in other
    assert world.resources() == ["nodes/box"]

    (world.checkout / "mine.py").write_text("second")
    supervisor = supervise(world)
    wait_for(lambda: "running already" in supervisor.stdout.readline())
    world.end_with(0)
    world.finish(supervisor)
    assert len(world.starts()) == 1
    assert world.resources() == []

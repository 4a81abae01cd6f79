"""A machine's life, step by step, against the stub cloud."""

import os
import re
import signal

import pytest

from tests.launch.world import AWKWARD, LAUNCH, wait_for
from tests.launch.world import world as world

REMINDER = "may be billed until you delete it"
RUN = ["--workdir=gs://bucket/run", "--", "--config=mine.py"]
SLICE = ["--api=compute", "--type=ct6e-standard-4t", "--topology=2x4"]


def prepare(world, kind="v6e-8"):
    world.run("create", "box", f"--type={kind}")
    world.run("setup", "box")


@pytest.mark.parametrize(
    ("api", "options", "hosts"),
    [
        ("tpu", "--type=v6e-16 --queued --spot", 2),
        ("compute", "--type=ct6e-standard-8t --spot", 1),
        ("compute", "--type=ct6e-standard-4t --topology=2x4", 2),
    ],
)
def test_every_step_can_be_repeated_and_arguments_arrive_unchanged(world, api, options, hosts):
    box = ["box", f"--api={api}"]
    world.fault("queue", 2)
    world.fault("booting")
    for _ in range(2):
        assert REMINDER in world.run("create", *box, *options.split())
        world.run("setup", *box)
        assert REMINDER in world.run("run", *box, "--workdir=gs://bucket/a b", "--", *AWKWARD)
    assert len(world.lines("installs")) == 2 * hosts
    world.starts(hosts)
    following = world.begin("logs", *box)
    wait_for(lambda: world.calls("logs 100 follow"))
    world.end_with(0)
    output = world.finish(following)
    assert output.count(": ending with 0") == output.count(": exit 0") == hosts
    assert REMINDER in output
    expected = ["--workdir=gs://bucket/a b", *AWKWARD]
    assert [start["argv"] for start in world.starts()] == [expected] * hosts
    assert not list(world.root.rglob("expanded"))
    assert "is deleted" in world.run("delete", *box)
    assert "There is no box" in world.run("delete", *box)
    assert world.resources() == []


def test_a_dry_run_can_be_pasted_into_a_shell(world):
    prepare(world)
    printed = world.run("run", "box", "--dry-run", "--workdir=gs://bucket/run", "--", *AWKWARD)
    world.finish(world.spawn(["bash", "-ec", printed]))
    assert world.starts(1)[0]["argv"][1:] == AWKWARD


def test_gclouds_retries_start_one_copy_even_of_a_run_that_ends_at_once(world):
    world.fault("retry")
    world.end_with(1)
    prepare(world)
    world.run("run", "box", *RUN)
    assert "box-0: exit 1" in world.run("logs", "box")
    assert len(world.starts()) == 1
    assert len(world.lines("installs")) == 2


def test_a_live_run_is_left_alone_until_it_is_stopped(world):
    prepare(world)
    world.run("run", "box", *RUN)
    world.starts(1)
    (world.checkout / "mine.py").write_text("second")
    assert "Another command" in world.run("run", "box", *RUN, "--config.seeds=1", status=1)
    assert "using the old code" in world.run("setup", "box", status=1)
    assert "box-0: running" in world.run("logs", "box", "--no-follow")
    for _ in range(2):
        assert "box-0: exit 143" in world.run("stop", "box")
    world.run("setup", "box")
    world.run("run", "box", *RUN)
    assert [start["config"] for start in world.starts(2)] == ["first", "second"]


def test_setup_ships_the_files_on_disk_less_the_ignored(world):
    (world.checkout / "removed.py").touch()
    world.git("add", "removed.py")
    (world.checkout / "removed.py").unlink()
    (world.checkout / "-odd name.py").touch()
    (world.checkout / "runs").mkdir()
    (world.checkout / "runs/old").touch()
    prepare(world)
    shipped = {path.name for path in (world.root / "hosts/box-0/.semix-launch/code").iterdir()}
    assert shipped == {".gitignore", "launch", "semix_jax", "mine.py", "-odd name.py"}
    assert list((world.root / "tmp").iterdir()) == []


def test_results_outlive_a_new_setup_and_fetching_replaces_nothing(world):
    prepare(world)
    world.end_with(0)
    workdir = "--workdir=runs/it's $(here)"
    world.run("run", "box", workdir, "--", "--config=mine.py")
    world.starts(1)
    world.run("logs", "box")
    (world.checkout / "mine.py").write_text("second")
    world.run("setup", "box")
    assert REMINDER in world.run("fetch", "box", workdir, "--out=runs/got")
    scores = world.checkout / "runs/got/scores.txt"
    assert scores.read_text() == "0.9"
    scores.write_text("edited")
    world.run("fetch", "box", workdir, "--out=runs/got", status=1)
    assert scores.read_text() == "edited"
    assert "no folder" in world.run("fetch", "box", "--workdir=typo", status=1)
    assert [path.name for path in (world.checkout / "runs").iterdir()] == ["got"]


def test_fetching_from_a_bucket_needs_no_machine(world):
    (world.root / "buckets/bucket/run").mkdir(parents=True)
    assert "is empty" in world.run("fetch", RUN[0], status=1)
    world.write("buckets/bucket/run/scores.txt", "0.9")
    world.run("fetch", RUN[0])
    world.run("fetch", RUN[0])
    assert [p.read_text() for p in world.checkout.glob("runs/*/scores.txt")] == ["0.9"] * 2


def test_a_sweep_runs_on_one_host_with_all_that_its_methods_need(world):
    sweep = ["--", "sweep", "zheng_table1"]
    prepare(world)
    for _ in range(2):
        world.run("setup", "box", "--all")
    for part in ("wordnet-base", "[tpu,all]", "en_core_web_sm"):
        assert sum(part in line for line in world.lines("installs")) == 1
    assert "local folders" in world.run("run", "box", RUN[0], *sweep, status=1)
    world.run("run", "box", "--workdir=out", *sweep)
    *words, workdir = world.starts(1)[0]["argv"]
    assert words == sweep[1:] and workdir.endswith("/out")
    world.run("create", "slice", "--type=v6e-16")
    assert "cannot span 2 hosts" in world.run("run", "slice", "--workdir=out", *sweep, status=1)


def test_run_names_what_the_machine_lacks(world):
    assert "There is no box" in world.run("run", "box", *RUN, status=1)
    world.run("create", "box", "--type=v6e-16")
    assert "setup.sh" in world.run("run", "box", *RUN, status=1)
    assert "share no disk" in world.run("run", "box", "--workdir=out", *RUN[1:], status=1)
    world.write("nodes/box", "box,PREEMPTED,2")
    assert "preempted" in world.run("run", "box", *RUN, status=1)
    assert world.starts() == []


def test_ctrl_c_in_the_queue_says_how_to_delete(world):
    world.fault("queue", 10_000)
    creating = world.begin("create", "box", "--type=v6e-8", "--queued")
    assert "Waiting" in creating.stdout.readline()
    os.killpg(creating.pid, signal.SIGINT)
    remedy = world.finish(creating, 130).partition(f"{REMINDER}: ")[2]
    assert "requests/box" in world.resources()
    world.fault("queue", 0)
    world.finish(world.spawn(["bash", "-c", remedy]))
    assert world.resources() == []


def test_a_request_is_deleted_from_every_state(world):
    waits = ["CREATING", "PROVISIONING", "SUSPENDING", "DELETING"]
    for state in [*waits, "ACCEPTED", "WAITING_FOR_RESOURCES", "ACTIVE", "SUSPENDED", "FAILED"]:
        world.write("requests/box", f"box,{state}")
        world.fault("queue", 2)
        output = world.run("delete", "box")
        assert ("Waiting" in output) == (state in waits), output
        assert "box is deleted" in output and "ERROR" not in output
        assert world.resources() == []


def test_a_request_that_starts_provisioning_just_before_its_delete_is_deleted(world):
    world.write("requests/box", "box,WAITING_FOR_RESOURCES")
    output = world.run("delete", "box")
    assert "not supported when state is PROVISIONING" in output
    assert "box is deleted" in output
    assert world.resources() == []


def test_the_readmes_zone_offers_its_machines(world):
    examples = "".join((LAUNCH / "README.md").read_text().split("```")[1::2])
    (zone,) = re.findall(r"CLOUDSDK_COMPUTE_ZONE=(\S+)", examples)
    kinds = re.findall(r"--type=\S+", examples)
    assert kinds
    for index, kind in enumerate(kinds):
        world.run("create", f"box{index}", kind, f"--zone={zone}")
    assert "does not offer" in world.run("create", "box", "--type=v5e-8", status=1)


@pytest.mark.parametrize(
    ("fault", "options"), [("offline", []), ("delete", []), ("delete", ["--queued"])]
)
def test_a_failed_delete_does_not_pass_for_success(world, fault, options):
    world.run("create", "box", "--type=v6e-8", *options)
    world.fault(fault)
    assert REMINDER in world.run("delete", "box", status=1)


def test_a_slice_can_be_created_after_a_failed_attempt(world):
    world.fault("capacity")
    assert REMINDER in world.run("create", "box", *SLICE, status=1)
    assert "box is ready" in world.run("create", "box", *SLICE)


def test_delete_spares_other_machines(world):
    world.write("nodes/box-2", "box-2,READY,1")
    world.write("instances/box", ",box,RUNNING")
    world.run("delete", "box")
    world.run("delete", "box", "--api=compute")
    assert world.resources() == ["nodes/box-2", "instances/box"]

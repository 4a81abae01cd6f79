"""Real processes, killed at chosen moments, end as an unbroken one does."""

import signal

import pytest

from tests.support import processes

pytestmark = pytest.mark.full
UPDATE = "semix_jax.training.step.CompiledStep.__call__"
PAIRING = "semix_jax.pairing.self_evolution.SelfEvolution.__call__"
COMMIT = "orbax.checkpoint._src.path.atomicity.AtomicRenameTemporaryPath.finalize"


def outputs(folder):
    names = ("predictions.jsonl", "curve.jsonl")
    return [(folder / "seed_0" / name).read_bytes() for name in names]


def test_a_run_killed_again_and_again_ends_bit_identical(tmp_path, tiny_bert):
    def start(name, **options):
        fields = {"encoder": tiny_bert, "measure_every": 2, "data__dev_fraction": 0.2}
        return processes.start(tmp_path / name, tmp_path / "cache", **fields, **options)

    processes.finish(start("unbroken"))
    # Each has the signal, the call at which it comes, and where that attempt began.
    deaths = [
        ("SIGTERM", UPDATE, 1, None),  # In stage 1.
        ("SIGKILL", UPDATE, 2, "update 1 of stage 1"),
        ("SIGKILL", PAIRING, 1, "update 2 of stage 1"),  # Between the stages.
        ("SIGTERM", PAIRING, 1, "update 4 of stage 1"),
        ("SIGKILL", COMMIT, 4, "update 1 of stage 2"),  # During a save.
        ("SIGTERM", COMMIT, 1, "update 2 of stage 2"),
        ("SIGKILL", UPDATE, 2, "update 4 of stage 2"),
    ]
    for name, target, call, began in deaths:
        program = "tests.support.doomed", name, target, str(call)
        # After SIGKILL only the saves at intervals remain.
        interval = 600 if name == "SIGTERM" and target != COMMIT else 0
        doomed = start("broken", program=program, checkpoint_seconds=interval)
        _, log = processes.finish(doomed, 143 if name == "SIGTERM" else -signal.SIGKILL)
        assert f"Going on after {began}" in log if began else "Going on" not in log, log
        assert "Traceback" not in log
    assert "after update 5 of stage 2" in processes.finish(start("broken"))[1]
    assert outputs(tmp_path / "broken") == outputs(tmp_path / "unbroken")
    assert not (tmp_path / "broken/checkpoints").exists()

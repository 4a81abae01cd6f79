"""`python -m semix_jax.check`, with CPU devices and their compiler in place of a TPU's."""

import re
from types import SimpleNamespace

import jax
import pytest

from semix_jax import check
from semix_jax.errors import UsageError
from semix_jax.experiment.topology import Topology
from tests.support import tiny

GIB = 2**30
WIDTH = 100_000
# The LSTM has a vector for each of the demo's 610 words, and 400 gates that each read a vector.
WEIGHTS = 4 * (610 + 400) * WIDTH / GIB


@pytest.fixture
def run(monkeypatch, capsys):
    """Checks two seeds on four chips. Returns the exit status and the printed lines."""
    monkeypatch.setattr(Topology, "devices", lambda self: jax.devices())
    monkeypatch.setattr(Topology, "pretend", lambda self: None)
    monkeypatch.setattr(check, "_TOPOLOGY", SimpleNamespace(value="v5e:2x2"))

    def run(**fields):
        sizes = {"seeds": (0, 1), "max_length": 8, "words__width": 8, "stage1__updates": 0}
        config = tiny.config("lstm", method="none", **sizes | fields)
        monkeypatch.setattr(check, "_CONFIG", SimpleNamespace(value=config))
        status = 0
        try:
            check.main([])
        except SystemExit as stop:
            status = stop.code
        return status, capsys.readouterr().out.splitlines()

    return run


# A chip holds the weights and Adam's two moments, or half of each if two chips share them.
@pytest.mark.parametrize(("shard_state", "state"), [(False, 3 * WEIGHTS), (True, 1.5 * WEIGHTS)])
def test_the_compiled_step_holds_the_weights_and_the_optimiser(
    run, monkeypatch, shard_state, state
):
    analyses, analyse = [], jax.stages.Compiled.memory_analysis
    monkeypatch.setattr(
        jax.stages.Compiled,
        "memory_analysis",
        lambda compiled: analyses.append(analyse(compiled)) or analyses[-1],
    )
    status, (placement, need, verdict) = run(words__width=WIDTH, mesh__shard_state=shard_state)
    assert placement == "v5e:2x2: 2 row(s) of 2 chip(s) train 2 of 2 seed(s) at once."
    assert (status, verdict) == (0, "It fits.")

    (memory,) = analyses
    assert memory.argument_size_in_bytes / GIB == pytest.approx(state, rel=0.02)
    temporary = memory.temp_size_in_bytes / GIB
    assert 0.9 * WEIGHTS < temporary < 2.5 * WEIGHTS  # The gradients, and at most one copy.
    # The new state takes the old one's place, so it is counted once.
    reported = float(re.fullmatch(r"stage 2: (\S+) of 16 GiB a chip", need)[1])
    assert reported == pytest.approx(state + temporary, abs=0.02)


def test_each_stage_is_reported_and_one_refusal_is_enough(run, monkeypatch):
    sizes = {"argument": 5, "output": 4, "alias": 3, "temp": 2, "generated_code": 0.5}
    memory = SimpleNamespace(**{f"{name}_size_in_bytes": x * GIB for name, x in sizes.items()})
    outcomes = [SimpleNamespace(memory_analysis=lambda: memory)]

    def compile_once(lowered):
        if outcomes:
            return outcomes.pop()
        raise jax.errors.JaxRuntimeError("RESOURCE_EXHAUSTED: Used 20.50G of 15.75G hbm.")

    monkeypatch.setattr(jax.stages.Lowered, "compile", compile_once)
    status, (_, *needs, verdict) = run(stage1__updates=2)
    assert needs == ["stage 1: 8.50 of 16 GiB a chip", "stage 2: 20.50 of 16 GiB a chip"]
    assert status == 2
    assert verdict.startswith("It does not fit. Try --config.rematerialize")


@pytest.mark.parametrize("name", ["", "v5e", "v9:2x2", "v4:2x2", "v5e:0x4"])
def test_a_malformed_topology_is_refused(name):
    with pytest.raises(UsageError, match="such as v5e:4x4"):
        Topology.parse(name)

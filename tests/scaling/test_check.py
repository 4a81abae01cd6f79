"""The check before paying, with CPU devices and their compiler in place of a TPU's."""

import re

import jax
import pytest

from semix_jax.errors import UsageError
from semix_jax.experiment import rehearsal
from semix_jax.experiment.topology import Topology
from tests.support import tiny


def report(monkeypatch, **fields):
    monkeypatch.setattr(Topology, "devices", lambda self: jax.devices())
    config = tiny.config("lstm", method="none", seeds=(0, 1), stage1__updates=0, **fields)
    return rehearsal.rehearse(config, Topology.parse("v5e:2x2"))


def test_the_report_counts_weights_and_optimiser_without_allocating_them(monkeypatch):
    found = report(monkeypatch, words__width=100_000)
    assert "v5e:2x2: 2 row(s) of 2 chip(s) train 2 of 2 seed(s) at once." in found.render()
    # The gates' matrix alone has 4e7 entries of 4 bytes, and Adam keeps two more.
    assert 0.44 < float(re.search(r"stage 2: (\S+) of 16 GiB", found.render())[1]) < 4
    assert found.fits


def test_the_compilers_refusal_is_reported_with_its_figure(monkeypatch):
    def refuse(lowered):
        raise jax.errors.JaxRuntimeError("RESOURCE_EXHAUSTED: Used 20.50G of 15.75G hbm.")

    monkeypatch.setattr(jax.stages.Lowered, "compile", refuse)
    found = report(monkeypatch)
    assert "stage 2: 20.50 of 16 GiB a chip\nIt does not fit." in found.render()


@pytest.mark.parametrize("name", ["", "v5e", "v9:2x2", "v4:2x2", "v5e:0x4"])
def test_a_malformed_topology_is_refused(name):
    with pytest.raises(UsageError, match="such as v5e:4x4"):
        Topology.parse(name)

from types import SimpleNamespace
from unittest import mock

import jax
import numpy as np

from semix_jax.runtime import devices
from semix_jax.training import step
from semix_jax.training.seed_group import SeedGroup
from tests.support import tiny


def test_a_gpus_step_is_compiled_with_deterministic_options_that_xla_knows(monkeypatch):
    gpu = SimpleNamespace(devices=np.array([SimpleNamespace(platform="gpu")]))
    compiled, call = step.CompiledStep(None, SeedGroup(gpu)), mock.MagicMock(is_kept=False)
    monkeypatch.setattr(compiled, "call", lambda *_: call)
    compiled.prepare(None, [0.0])
    (options,) = call.lower().compile.call_args.args
    assert options["xla_gpu_deterministic_ops"]
    assert jax.jit(abs).lower(-1.0).compile(options)(-1.0) == 1  # An unknown option would raise.
    assert devices.compiler_options(tiny.one_device()) == {}

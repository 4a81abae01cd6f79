import jax
import numpy as np
import pytest

from semix_jax import inference
from semix_jax.runtime.devices import data_mesh
from tests.support import plain, tiny


@pytest.mark.parametrize("devices", [1, 3])
@pytest.mark.parametrize(("lane", "many"), [(None, 99), (None, 9), (20, 9)])
def test_sorted_batches_return_rows_in_order(devices, lane, many, tiny_bert, monkeypatch):
    monkeypatch.setattr(inference, "_CPU_TOKENS", 96)
    monkeypatch.setattr(inference, "_MANY_TEXTS", many)
    backbone = tiny.backbone(tiny_bert)
    model = tiny.model(backbone)
    tokens = tiny.corpus(backbone.tokenizer, rows=50, pairs=True).tokens
    outputs = inference.infer(model, tokens, data_mesh(jax.devices()[:devices]), lane=lane)
    np.testing.assert_allclose(outputs.logits, plain.logits(model, tokens), atol=1e-5)
    np.testing.assert_allclose(model.head(outputs.vectors), outputs.logits, atol=1e-5)

import jax
import numpy as np
import pytest

from semix_jax.training import inference
from semix_jax.training.mesh import data_mesh
from tests.support import plain, tiny


@pytest.mark.parametrize("devices", [1, 3])
@pytest.mark.parametrize("lane", [None, 20])
def test_sorted_batches_return_rows_in_order(devices, lane, tiny_bert, monkeypatch):
    monkeypatch.setattr(inference, "_CPU_TOKENS", 96)
    backbone = tiny.backbone(tiny_bert)
    model, tokens = tiny.model(backbone), tiny.corpus(backbone.tokenizer, rows=50).tokens
    outputs = inference.infer(model, tokens, data_mesh(jax.devices()[:devices]), lane=lane)
    np.testing.assert_allclose(outputs.logits, plain.logits(model, tokens), atol=1e-5)
    np.testing.assert_allclose(model.head(outputs.vectors), outputs.logits, atol=1e-5)

import numpy as np
import pytest

from semix_jax.data.examples import Examples
from semix_jax.encoders.noise import SILENCE
from semix_jax.mixers.tmix import TMix
from semix_jax.pairing.base import Pairs
from semix_jax.training import smoothers
from semix_jax.training.objective import FixedShares, Learner, Objective
from tests.support import tiny


@pytest.mark.full
@pytest.mark.parametrize("share_layers", [False, True])
def test_the_pytorch_peer_computes_our_loss(tiny_bert, share_layers):
    import torch
    from benchmarks.torch_peer import Peer

    backbone = tiny.backbone(tiny_bert)
    model, corpus = tiny.model(backbone), tiny.corpus(backbone.tokenizer, pairs=True)
    pairs, mixer = Pairs.of(np.arange(4), np.array([1, 5, 0, 2]), 0.7), TMix((1,))
    inputs = tiny.inputs(corpus, mixer, pairs, alpha=0.1)
    learner, objective = Learner(model, FixedShares(6)), Objective(mixer, smoothers.instance)
    ours, _ = objective(learner, inputs.replace(noise=SILENCE))

    peer = Peer(tiny_bert, Examples(corpus.texts, corpus.labels), 64, share_layers)
    peer.model.classifier.weight.data = torch.tensor(np.array(model.head.kernel[...].T))
    theirs = peer.mixed_loss(pairs.anchors, pairs.partners, 0.7, layer=1)
    assert theirs.item() == pytest.approx(float(ours), abs=1e-5)

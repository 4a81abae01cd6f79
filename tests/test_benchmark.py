import numpy as np
import pytest

from semix_jax.data.tokenization.tokens import TOKEN
from semix_jax.encoders.layers.blocks import Spec
from semix_jax.encoders.layers.dropout import NO_DROPOUT
from semix_jax.mixers.tmix import TMix
from semix_jax.pairing.base import Pairs
from semix_jax.training.objective import FixedShares, Learner, Objective, instance
from tests.support import tiny


@pytest.mark.full
@pytest.mark.parametrize("variant", ["", "shared"])
def test_the_pytorch_peer_computes_our_loss(tiny_bert, variant):
    import torch

    from benchmarks.peers.bert import Peer

    backbone = tiny.backbone(tiny_bert)
    model, corpus = tiny.model(backbone), tiny.corpus(backbone.tokenizer, pairs=True)
    pairs, mixer = Pairs.of(np.arange(4), np.array([1, 5, 0, 2]), 0.7), TMix((1,))
    inputs = tiny.inputs(corpus, mixer, pairs, alpha=0.1)
    learner, objective = Learner(model, FixedShares(6)), Objective(mixer, instance)
    ours, _ = objective(learner, inputs.replace(key=NO_DROPOUT))

    rows = {key: [text[key].tolist() for text in corpus.tokens] for key in ("id", "segment")}
    peer = Peer(tiny_bert, rows | {"labels": corpus.strata.tolist()}, variant)
    peer.model.classifier.weight.data = torch.tensor(np.array(model.head.kernel[...].T))
    theirs = peer.mixed_loss(pairs.anchors, pairs.partners, 0.7, layer=1)
    assert theirs.item() == pytest.approx(float(ours), abs=1e-5)


def test_useful_operations_by_hand():
    from benchmarks import operations

    spec = Spec(9, 2, 2, 1, 8, 9, "gelu", 0, 0)  # Width 2, two layers, MLP width 8.
    tokens = [np.zeros(3, TOKEN), np.zeros(1, TOKEN)]
    corpus = tiny.corpus_of(tokens)
    inputs = tiny.inputs(corpus, TMix((1,)), Pairs.of(np.arange(2), np.array([1, 0]), 0.5))
    # A token's keys and values take 16 and the rest 80; attention takes 8 a pair of tokens.
    whole, last = 4 * 96 + 8 * (9 + 1), 4 * (16 + 8) + 2 * 80
    assert operations.useful(spec, inputs, mixes=False) == 3 * (whole + last)
    assert operations.useful(spec, inputs, mixes=True) == 4 * (whole + last) + 3 * last

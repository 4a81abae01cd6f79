import json

import numpy as np
import pytest

from benchmarks.accelerator import __main__ as accelerator
from benchmarks.accelerator import parity
from benchmarks.accelerator.bench import Bench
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


@pytest.mark.full
def test_the_pytorch_peer_trains_every_weight_under_autocast(tiny_bert):
    import torch

    from benchmarks.peers.bert import Peer

    peer = Peer(
        tiny_bert, {"id": [[2, 7, 3], [2, 8, 3]], "segment": [[0] * 3] * 2, "labels": [0, 1]}
    )
    with torch.autocast("cpu", torch.bfloat16):
        loss = peer.mixed_loss(np.array([0, 1]), np.array([1, 0]), 0.7, layer=1)
    loss.backward()
    assert [name for name, weight in peer.model.named_parameters() if weight.grad is None] == []


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        ([3, 4.4], {"passed": True, "error": pytest.approx(0.08), "tolerance": 0.1}),
        ([3, 5], {"passed": False, "error": 0.2, "tolerance": 0.1}),
        ([3, np.nan], {"passed": False, "fault": "not finite"}),
        (None, {"passed": False, "fault": "not run"}),
    ],
)
def test_parity_is_judged_by_the_relative_error(tmp_path, found, expected):
    np.save(tmp_path / "cpu", [3, 4])
    if found:
        np.save(tmp_path / "device", found)
    assert parity.compare(tmp_path / "device", tmp_path / "cpu", 0.1) == expected


def test_the_report_grows_as_it_goes_and_outlives_a_crash_and_a_hang(tmp_path, monkeypatch):
    path = tmp_path / "report.json"

    def crashes(bench):
        yield "first", {"seconds": 1}
        assert json.loads(path.read_bytes())["sections"]["crash"]["first"] == {"seconds": 1}
        bench.run("crash", "-c", "exit('out of memory')")

    def hangs(bench):
        yield "never", vars(bench.run("hang", "-c", "import time; time.sleep(600)"))

    sections = {
        "crash": (crashes, 1),
        "hang": (hangs, 0),
        "wrong": (lambda bench: iter([("check", {"passed": False}), ("time", {})]), 1),
        "sound": (lambda bench: iter([("check", {"passed": True})]), 1),
    }
    monkeypatch.setattr(accelerator, "SECTIONS", sections)
    assert not accelerator.run(Bench(tmp_path, tmp_path / "logs", is_small=True), 600, path)
    report = json.loads(path.read_bytes())
    assert (report["passed"], report["finished"]) == (False, True)
    assert [name for name, own in report["sections"].items() if own["passed"]] == ["sound"]
    assert "out of memory" in report["sections"]["crash"]["error"]
    assert "ran out of time" in report["sections"]["hang"]["error"]

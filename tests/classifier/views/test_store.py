import concurrent.futures
import pickle
import sqlite3

import numpy as np
import pytest

from semix_jax import Classifier
from semix_jax.classifier.views import store
from semix_jax.cli import semix
from semix_jax.data import languages
from semix_jax.onnx import embedder
from tests.support import tiny

TEXTS, LABELS = tiny.SENTENCES[:8], [0, 1] * 4


@pytest.fixture(autouse=True)
def stored(monkeypatch):
    monkeypatch.delenv(store.LIMIT)


@pytest.fixture
def read(monkeypatch):
    """The number of windows in each call of an encoder."""
    counts, call = [], embedder.Embedder.__call__
    monkeypatch.setattr(
        embedder.Embedder, "__call__", lambda *a: counts.append(len(a[1])) or call(*a)
    )
    return counts


def vectors(start, count, width=256):
    return {b"%08d" % n: np.full(width, n, np.float32) for n in range(start, start + count)}


def test_a_text_is_encoded_once_by_each_encoder(tiny_bert, one_device, read, tmp_path, monkeypatch):
    sheet = tiny.SENTENCES[:40]
    monkeypatch.setattr(languages, "samples", lambda: list(zip(sheet[:2])))
    Classifier(encoder=tiny_bert).fit(TEXTS, LABELS, unlabelled=sheet)
    assert read == [8, 40, 8, 32]  # The pooled view frozen and tuned, and then the one at the mask.
    model = Classifier(encoder=tiny_bert).fit(sheet[:10], [0, 1] * 5, unlabelled=sheet)
    model.save(tmp_path / "model")
    found = Classifier.load(tmp_path / "model").predict_proba(sheet * 2)
    assert read[4:] == [2, 40]  # Only the tuned weights are new.
    assert not any(text.encode() in store.path().read_bytes() for text in sheet)
    assert store.path().stat().st_mode & 0o777 == 0o600

    monkeypatch.setenv(store.LIMIT, "0")
    np.testing.assert_allclose(
        pickle.loads(pickle.dumps(model)).predict_proba(sheet * 2), found, atol=1e-5
    )
    first, second = read[6:]
    assert first == 40 > second  # The cascade answers some from the first view alone.


def test_the_oldest_vectors_go_at_the_limit(monkeypatch):
    monkeypatch.setenv(store.LIMIT, "1")
    for start in range(0, 3000, 500):
        store.keep(vectors(start, 500))
    kept = sorted(store.find(vectors(0, 3000)))
    assert 500 < len(kept) < 1000 and kept == [*vectors(3000 - len(kept), len(kept))]
    assert store.path().stat().st_size < 1.1e6


def test_damage_costs_only_time():
    store.keep(vectors(0, 50))
    with sqlite3.connect(store.path()) as database:
        database.execute("UPDATE vectors SET vector = zeroblob(1024) WHERE rowid = 8")
    assert len(store.find(vectors(0, 50))) == 49
    store.path().write_bytes(b"junk" * 9999)
    assert store.find(vectors(0, 50)) == {}
    store.keep(vectors(0, 50))
    assert store.find([b"00000007"])[b"00000007"].tolist() == [7] * 256


def test_writers_at_once_lose_nothing():
    with concurrent.futures.ThreadPoolExecutor(4) as pool:  # Each has a connection of its own.
        list(pool.map(store.keep, (vectors(100 * n, 150) for n in range(12))))
    assert len(store.find(vectors(0, 1250))) == 1250


def test_it_is_cleared_and_a_bad_limit_is_refused(capsys, monkeypatch):
    store.keep(vectors(0, 5))
    semix.main(["store", "--clear"])
    assert not store.path().exists() and "0 MB, of at most 2,000" in capsys.readouterr().out
    monkeypatch.setenv(store.LIMIT, "2 GB")
    with pytest.raises(SystemExit, match="Give whole megabytes"):
        semix.main(["store"])

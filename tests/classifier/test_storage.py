import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from sklearn.metrics import balanced_accuracy_score

from semix_jax import Classifier
from semix_jax.classifier.model import card
from semix_jax.data import sampling
from semix_jax.onnx import graphs
from tests.support import tiny

pytestmark = pytest.mark.usefixtures("one_device")
TEXTS, LABELS = tiny.SENTENCES[:6], ["a`\n# <b>", "c"] * 3
NEW = ["", " Où est <mask> [SEP] <pad>? ", " ".join(tiny.SENTENCES), *tiny.SENTENCES[6:8]]


@pytest.fixture(scope="module")
def fitted(tmp_path_factory, one_device):
    source = tiny.write_bert(tmp_path_factory.mktemp("source"))
    model = Classifier(seed=3, encoder=source).fit(TEXTS, LABELS)
    shutil.rmtree(source)
    return model


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_a_moved_folder_gives_the_same_model(fitted, tmp_path):
    fitted.save(tmp_path / "new/first", keep_texts=True)
    moved = (tmp_path / "new/first").rename(tmp_path / "moved")
    loaded = Classifier.load(moved)
    np.testing.assert_array_equal(loaded.predict_proba(NEW), fitted.predict_proba(NEW))
    assert loaded.get_params() == fitted.get_params() | {
        "encoder": f"./{Path(fitted.encoder).name}"
    }
    assert loaded.estimate_ == fitted.estimate_
    assert loaded.explain(NEW) == fitted.explain(NEW)
    assert {Path(name).suffix for name in contents(moved)} == {
        ".json",
        ".safetensors",
        ".onnx",
        ".md",
    }
    assert '- `"a\\u0060\\n# \\u003cb>"`' in (moved / "README.md").read_text()
    loaded.save(tmp_path / "again", keep_texts=True)
    assert contents(tmp_path / "again") == contents(moved)


def test_a_folder_brings_its_graphs_and_no_path_of_its_encoder(fitted, tmp_path, monkeypatch):
    fitted.save(tmp_path / "model")
    fitted.export(tmp_path / "export")
    parent = str(Path(fitted.encoder).parent).encode()
    assert not any(parent in data for data in contents(tmp_path).values())
    monkeypatch.delattr(graphs, "cached")
    assert len(Classifier.load(tmp_path / "model").predict(NEW)) == len(NEW)


def test_a_folder_of_format_1_gives_what_it_gave():
    folder = Path(__file__).with_name("format_1")
    expected = json.loads(folder.with_suffix(".json").read_bytes())
    found = Classifier.load(folder).predict_proba(list(expected))
    np.testing.assert_allclose(found, list(expected.values()), atol=1e-5)


def test_a_folder_of_format_1_says_what_it_lacks_and_saves_whole(tmp_path):
    model = Classifier.load(Path(__file__).with_name("format_1"))
    assert model.estimate_ is None
    for method in (model.novelty, model.explain, model.suggest):
        with pytest.raises(ValueError, match="Fit it again"):
            method(NEW)
    model.save(tmp_path)
    again = Classifier.load(tmp_path)
    np.testing.assert_array_equal(again.predict_proba(NEW), model.predict_proba(NEW))


@pytest.mark.parametrize(
    ("version", "score"),
    [(2, "balanced_accuracy"), (3, "micro_f1"), (4, "balanced_accuracy"), (5, "balanced_accuracy")],
)
def test_a_folder_of_a_later_format_gives_what_it_gave(version, score):
    folder = Path(__file__).with_name(f"format_{version}")
    expected, model = json.loads(folder.with_suffix(".json").read_bytes()), Classifier.load(folder)
    texts = expected["texts"]
    np.testing.assert_allclose(model.predict_proba(texts), expected["probabilities"], atol=1e-5)
    np.testing.assert_allclose(model.novelty(texts), expected["novelty"], atol=1e-4)
    assert model.predict(texts, abstain=True).tolist() == expected["labels"]
    assert [near[0]["text"] for near in model.explain(texts)] == expected["nearest"]
    if version > 2:
        assert model.estimate_[score] == pytest.approx(expected["estimate"], abs=1e-5)
    else:  # The stored figure was blended with confidence. The held-out rows alone now give it.
        memory = safetensors.numpy.load_file(folder / "memory.safetensors")
        hits = balanced_accuracy_score(memory["held_out.truth"], memory["held_out.predicted"])
        assert model.estimate_[score] == pytest.approx(hits)


@pytest.mark.parametrize("name", ["heads.safetensors", "encoder_0/model.safetensors"])
def test_a_folder_without_checksums_never_gives_nan(name, tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format_2"), tmp_path / "model")
    (folder / name).write_bytes(
        (folder / name).read_bytes()[:-300].ljust((folder / name).stat().st_size, b"\xff")
    )
    with pytest.raises(ValueError, match=r"damaged|finite"):
        Classifier.load(folder).predict_proba(NEW)


def test_an_older_folder_must_have_every_encoders_vectors(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format_5"), tmp_path / "model")
    manifest = json.loads((folder / "classifier.json").read_bytes())
    (folder / "classifier.json").write_text(json.dumps(manifest | {"format_version": 4}))
    with pytest.raises(ValueError, match=r"damaged.*vectors are missing"):
        Classifier.load(folder)


def test_a_folder_of_format_4_knows_the_checks_that_it_learnt():
    model = Classifier.load(Path(__file__).with_name("format_4"))
    labels = tiny.DEMO.target.decode(tiny.DEMO.train.targets)[:24]
    found = model.count(tiny.SENTENCES[:24], labels, checked=[True] * 24)["accuracy"]
    assert found["estimate"] == pytest.approx(model.estimate_["accuracy"]["estimate"])
    assert found["estimate"] < model.score(tiny.SENTENCES[:24], labels)


def test_a_folder_cannot_name_code_for_a_refit_to_import(fitted, tmp_path):
    fitted.save(tmp_path)
    manifest = json.loads((tmp_path / "classifier.json").read_bytes())
    for stored, kept in {"ssmix": "ssmix", "model.payload:Mixer": None}.items():
        manifest["settings"]["method"] = stored
        (tmp_path / "classifier.json").write_text(json.dumps(manifest))
        assert Classifier.load(tmp_path).method == kept


def test_the_texts_are_left_out_unless_asked_for(fitted, tmp_path):
    fitted.save(tmp_path)
    assert not any(text.encode() in data for text in TEXTS for data in contents(tmp_path).values())
    assert [near["text"] for near in Classifier.load(tmp_path).explain(TEXTS[:1])[0]] == [None] * 3


def test_nothing_is_replaced_unasked_or_by_a_failed_save(fitted, tmp_path, monkeypatch):
    fitted.save(folder := tmp_path / "model")
    (folder / "README.md").write_text("first")
    before = contents(tmp_path)
    with pytest.raises(ValueError, match="holds a model already"):
        fitted.save(folder)
    with pytest.raises(ValueError, match="holds model, which is not part"):
        fitted.save(tmp_path, overwrite=True)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(card, "render", lambda ensemble: 1 / 0)
        fitted.save(folder, overwrite=True)
    assert contents(tmp_path) == before
    fitted.save(folder, overwrite=True)
    assert contents(tmp_path).keys() == before.keys()
    assert contents(tmp_path) != before
    (folder / "texts.json").write_text("[]")  # The model has none, so these are the user's.
    Classifier.load(folder)
    with pytest.raises(ValueError, match=r"holds texts\.json"):
        fitted.save(folder, overwrite=True)


@pytest.mark.parametrize(
    ("name", "edit", "message"),
    [
        ("classifier.json", lambda b: b.replace(b'version": 5', b'version": 6'), "later release"),
        ("classifier.json", lambda b: b.replace(b'"c"', b'"c", "d"'), "damaged"),
        ("heads.safetensors", lambda b: b[:-8], "damaged"),
        ("memory.safetensors", lambda b: b[:-8], "damaged"),
        ("texts.json", lambda b: b"[]", "damaged"),
        ("encoder_1/tokenizer.json", lambda b: b[:50], "damaged"),
        ("encoder_0/model.safetensors", lambda b: b[:-8], "damaged"),
        ("encoder_0/model.safetensors", lambda b: b[:-400] + bytes(400), "has changed"),
        ("encoder_0/graph.onnx", lambda b: b"Hello\n" + b, "has changed"),
        ("heads.safetensors", lambda b: b[:-8] + bytes(8), "has changed"),
        ("encoder_0/tokenizer.json", lambda b: b.replace(b'"card"', b'"cord"'), "has changed"),
    ],
)
def test_a_spoilt_folder_is_refused(fitted, tmp_path, name, edit, message):
    fitted.save(tmp_path, keep_texts=True)
    (tmp_path / name).write_bytes(edit((tmp_path / name).read_bytes()))
    with pytest.raises(ValueError, match=message):
        Classifier.load(tmp_path)


def assert_pytorch_agrees(model, folder, new):
    in_pytorch = pytest.importorskip("tests.support.in_pytorch")
    model.save(folder)
    theirs = [in_pytorch.probabilities(folder, *np.atleast_1d(text).tolist()) for text in new]
    ours = Classifier.load(folder).predict_proba(new)
    theirs, doubt = np.stack(theirs), model._ensemble.evidence.doubt
    np.testing.assert_allclose(ours, doubt(theirs, model.novelty(new)), atol=1e-4, rtol=0)
    np.testing.assert_allclose(model.predict_proba(new[-1:])[0], ours[-1], atol=1e-5, rtol=0)
    assert np.ptp(ours[:, 0]) > 1e-3


@pytest.mark.full
@pytest.mark.parametrize(
    ("preset", "is_tiny"), [("accurate", True), ("paper", True), ("fast", False)]
)
def test_pytorch_agrees_on_pairs(preset, is_tiny, tiny_bert, tmp_path):
    texts, new = (list(zip(each, each[::-1], strict=True)) for each in (TEXTS, NEW))
    model = Classifier(preset, encoder=tiny_bert if is_tiny else None).fit(texts, LABELS)
    assert_pytorch_agrees(model, tmp_path, [(NEW[3], " ".join(tiny.SENTENCES[:20])), *new])


@pytest.mark.full
def test_pytorch_agrees_on_long_texts_with_several_labels(tiny_bert, tmp_path):
    texts, labels = [f"{text} " * 9 + TEXTS[0] for text in TEXTS], [["a"], ["a", "b"], []] * 2
    assert_pytorch_agrees(Classifier(encoder=tiny_bert).fit(texts, labels), tmp_path, NEW)


@pytest.mark.full
def test_accurate_keeps_its_score_on_real_encoders_also_in_pytorch(tmp_path):
    train, new = tiny.DEMO.train, tiny.DEMO.evaluation
    train = train.take(sampling.sample_shots(train, 4, np.random.default_rng(0)))
    model = Classifier().fit(train.texts, train.target.decode(train.targets))
    assert model.score(new.texts, new.target.decode(new.targets)) > 0.8
    assert_pytorch_agrees(model, tmp_path, [*NEW[:2], " ".join(tiny.SENTENCES[:20]), NEW[3]])


@pytest.mark.full
def test_russian_is_learnt_with_no_flag_also_in_pytorch(tmp_path):
    texts = [
        "С меня дважды списали деньги",
        "Пришлите счёт",
        "Посылка опаздывает",
        "Где мой заказ?",
    ]
    new = [
        "Верните оплату на карту",
        "Курьер так и не приехал",
        "Je veux ma facture",
        "我的包裹还没到",
    ]
    model = Classifier("fast").fit(texts, [0, 0, 1, 1])
    assert model.predict(new).tolist() == [0, 1, 0, 1]
    assert_pytorch_agrees(model, tmp_path, NEW[:4])

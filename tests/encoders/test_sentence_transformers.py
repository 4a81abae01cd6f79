"""Our sentence vectors against those of the sentence-transformers library."""

import jax
import numpy as np
import pytest
import tokenizers
import transformers

from semix_jax.data import tasks
from semix_jax.data.tokenization.tokens import tokenize
from semix_jax.encoders import backbones
from semix_jax.encoders.checkpoints import fetch, pretrained, published
from semix_jax.encoders.checkpoints.sentence_transformers import settings
from semix_jax.encoders.layers.dropout import NO_DROPOUT
from semix_jax.encoders.readouts import readers
from tests.support import tiny

pytestmark = pytest.mark.full
E5 = "intfloat/e5-small-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TEXTS = ["Où est le café?", "我的订单迟到了。", tiny.SENTENCES[0], " ".join(tiny.SENTENCES[:20])]


@pytest.fixture(scope="module")
def library():
    import sentence_transformers

    return sentence_transformers


@jax.jit
def run(model, texts):
    return model.vectors(model.embed(texts, NO_DROPOUT), texts.packing, NO_DROPOUT, 0)


def vectors(backbone, texts=TEXTS):
    packed, slots = tiny.pack(tokenize(backbone.tokenizer, [(text,) for text in texts]))
    return np.asarray(run(tiny.model(backbone), packed))[slots]


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.fixture(scope="module")
def tiny_roberta(tmp_path_factory):
    """Its byte-level BPE, unlike WordPiece, tells a word after a space from one without."""
    folder = tmp_path_factory.mktemp("roberta")
    bpe = tokenizers.ByteLevelBPETokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    bpe.train_from_iterator(tiny.SENTENCES, 500, special_tokens=special, show_progress=False)
    bpe.save_model(str(folder))
    sizes = {"hidden_size": 16, "intermediate_size": 8, "num_attention_heads": 2}
    config = transformers.RobertaConfig(
        vocab_size=500, num_hidden_layers=1, initializer_range=0.3, **sizes
    )
    transformers.set_seed(0)
    transformers.RobertaModel(config).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("base", ["tiny_bert", "tiny_roberta"])
@pytest.mark.parametrize(
    ("pooling", "include_prompt", "dimensions"),
    [("mean", True, 5), (("cls", "max", "mean"), False, None), ("cls", False, None)],
)
def test_a_folder_keeps_its_length_and_prompt(
    library, request, tmp_path, base, pooling, include_prompt, dimensions
):
    modules = library.sentence_transformer.modules
    theirs = library.SentenceTransformer(
        modules=[
            modules.Transformer(request.getfixturevalue(base), max_seq_length=24),
            modules.Pooling(16, pooling, include_prompt=include_prompt),
        ],
        prompts={"query": "the ", "topic": "my order, "},
        default_prompt_name="topic",
        truncate_dim=dimensions,
        device="cpu",
    )
    theirs.save(str(tmp_path), create_model_card=False)
    expected = library.SentenceTransformer(str(tmp_path), device="cpu").encode(TEXTS)
    np.testing.assert_allclose(vectors(tiny.backbone(str(tmp_path))), expected, atol=1e-4)


@pytest.mark.parametrize("name", ["sentence-transformers/all-MiniLM-L6-v2", MULTILINGUAL])
def test_a_published_model(library, name):
    loaded = pretrained.load(name, 512)
    expected = library.SentenceTransformer(name, device="cpu").encode(TEXTS)
    scale = np.sqrt(expected.shape[1]) if loaded.spec.readout.normalized else 1
    np.testing.assert_allclose(vectors(loaded.backbone()), scale * expected, atol=1e-4)


def test_e5_gives_one_vector_under_any_name_for_classifiers_and_experiments(library, tmp_path):
    theirs = library.SentenceTransformer(E5, device="cpu")
    expected = theirs.encode(TEXTS[:3], prompt="query: ")
    theirs.save(str(tmp_path / "mine"), create_model_card=False)
    for part in (theirs[0].model, theirs.tokenizer):
        part.save_pretrained(tmp_path / "bare")
    for name in (E5, str(tmp_path / "mine"), str(tmp_path / "bare")):
        config = tiny.config(name)
        experiment = backbones.build(config, tasks.load(config), tiny.one_device())
        for backbone in (experiment, readers.pooled(pretrained.load(name, 64)).backbone()):
            np.testing.assert_allclose(unit(vectors(backbone, TEXTS[:3])), expected, atol=1e-5)


@pytest.mark.parametrize("name", [E5, MULTILINGUAL, "sentence-transformers/all-mpnet-base-v2"])
def test_the_known_settings_are_the_models_own(name):
    loaded = pretrained.load(name, 64)
    known = published.SETTINGS[loaded.checkpoint.fingerprint(loaded.spec)]
    assert known._replace(prompt=None) == settings(name, fetch.locate(name).fetch_optional)

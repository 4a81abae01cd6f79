"""Our transformers against those of the transformers library."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import transformers
from flax import nnx

from semix_jax.data.tokenization.tokens import tokenize
from semix_jax.encoders.base import Model
from semix_jax.encoders.checkpoints import pretrained, pruning
from semix_jax.encoders.checkpoints.checkpoint import Checkpoint
from semix_jax.encoders.checkpoints.saved import SavedEncoder
from semix_jax.encoders.layers.dropout import NO_DROPOUT
from semix_jax.encoders.readouts.readout import Readout
from semix_jax.encoders.transformers.masked_lm import MaskedLanguageModel
from semix_jax.inference import Embedder
from semix_jax.ops.labels import soft_cross_entropy
from tests.support import tiny

pytestmark = pytest.mark.full
torch = pytest.importorskip("torch")

# The last pair is long enough to reach MPNet's logarithmic buckets, and to be cut.
PAIRS = [("Où est le café?", "Ici."), tuple(tiny.SENTENCES[:2]), (" ".join(tiny.SENTENCES), "No")]


def both_inputs(name, max_length):
    loaded = pretrained.load(name, max_length)
    texts, slots = tiny.pack(tokenize(loaded.tokenizer, PAIRS))
    batch = transformers.AutoTokenizer.from_pretrained(name)(
        *map(list, zip(*PAIRS, strict=True)),
        padding=True,
        truncation=True,
        max_length=max_length,
        return_tensors="pt",
    )
    return loaded, texts, slots, batch


def assert_tokens_match(ours, theirs, texts, slots, batch, atol=1e-4):
    mask = batch["attention_mask"].numpy().astype(bool)
    padded = np.asarray(texts.packing.to_texts(ours))[slots, : mask.shape[1]]
    np.testing.assert_allclose(padded[mask], theirs.detach().numpy()[mask], atol=atol, rtol=0)


def classifiers(name, loaded):
    torch.manual_seed(0)
    theirs = transformers.BertForSequenceClassification.from_pretrained(name, num_labels=3).eval()
    torch.nn.init.normal_(theirs.classifier.weight, std=0.2)
    ours = Model(loaded.backbone().build(nnx.Rngs(0)), 3, 0.1, nnx.Rngs(0))
    ours.head.kernel[...] = jnp.array(theirs.classifier.weight.detach().numpy().T)
    return ours, theirs


@pytest.mark.parametrize(
    "name",
    [
        "tiny",
        "google-bert/bert-base-uncased",
        "FacebookAI/roberta-base",
        "FacebookAI/xlm-roberta-base",
        "distilbert/distilbert-base-uncased",
        "sentence-transformers/all-mpnet-base-v2",
    ],
)
def test_every_hidden_state(name, tiny_bert):
    name, length = (tiny_bert, 64) if name == "tiny" else (name, 160)
    loaded, texts, slots, batch = both_inputs(name, length)
    # In float64 the reference adds no rounding of its own.
    theirs = transformers.AutoModel.from_pretrained(name).requires_grad_(False).double()
    states = theirs(**batch, output_hidden_states=True).hidden_states
    spec = dataclasses.replace(loaded.spec, readout=Readout(("mean",), pooler=False))
    encoder = loaded.checkpoint.encoder(spec, nnx.Rngs(0))
    hidden = encoder.embed(encoder.words(texts.ids), texts, NO_DROPOUT)
    assert len(states) == spec.depth + 1
    last = encoder.layers(hidden, texts.packing, NO_DROPOUT, 0, spec.depth)
    assert_tokens_match(last, states[-1], texts, slots, batch)

    # Some inner layers magnify float32 rounding past 1e-4, so each starts from their state.
    lengths = batch["attention_mask"].sum(1).tolist()
    starts = np.asarray(texts.packing.starts)[slots]
    tokens = np.concatenate(
        [start + np.arange(n) for start, n in zip(starts, lengths, strict=True)]
    )
    for layer, expected in enumerate(states):
        assert_tokens_match(hidden, expected, texts, slots, batch)
        hidden = hidden.at[tokens].set(expected[batch["attention_mask"].bool()].float().numpy())
        hidden = encoder.layers(
            hidden, texts.packing, NO_DROPOUT, layer, min(layer + 1, spec.depth)
        )


@pytest.mark.parametrize("name", ["tiny", "google-bert/bert-base-uncased"])
def test_logits(name, tiny_bert):
    name = tiny_bert if name == "tiny" else name
    loaded, texts, slots, batch = both_inputs(name, 64)
    ours, theirs = classifiers(name, loaded)
    expected = theirs(**batch).logits.detach()
    np.testing.assert_allclose(ours(texts, NO_DROPOUT)[slots], expected, atol=1e-4, rtol=0)


def test_gradients(tiny_bert, tmp_path):
    loaded, texts, slots, batch = both_inputs(tiny_bert, 64)
    ours, theirs = classifiers(tiny_bert, loaded)
    theirs(**batch, labels=torch.arange(3)).loss.backward()
    gradients = jax.grad(
        lambda model: soft_cross_entropy(model(texts, NO_DROPOUT)[slots], jnp.eye(3), jnp.ones(3))
    )(ours)
    # Saved as weights, their gradients come back in our layout.
    for parameter in theirs.parameters():
        parameter.data = parameter.grad
    theirs.save_pretrained(tmp_path)
    expected = Checkpoint(tmp_path, loaded.checkpoint.family).encoder(loaded.spec, nnx.Rngs(0))
    pairs = list(zip(jax.tree.leaves(gradients.encoder), jax.tree.leaves(expected), strict=True))
    pairs.append((gradients.head.kernel[...], theirs.classifier.weight.detach().numpy().T))
    assert len(pairs) == len(list(theirs.parameters())) - 1
    for found, wanted in pairs:
        np.testing.assert_allclose(found, wanted, atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    "name",
    [
        "google-bert/bert-base-uncased",
        "FacebookAI/roberta-base",
        "distilbert/distilbert-base-uncased",
    ],
)
def test_masked_language_model_heads(name):
    loaded, texts, slots, batch = both_inputs(name, 32)
    expected = transformers.AutoModelForMaskedLM.from_pretrained(name)(**batch).logits
    ours = MaskedLanguageModel(loaded, nnx.Rngs(0))(texts, NO_DROPOUT)
    # These logits reach 60, where float32 itself is only good to about 1e-5.
    # XLM-R's head magnifies rounding more, in PyTorch too.
    assert_tokens_match(ours, expected, texts, slots, batch, atol=1e-3)


@pytest.mark.parametrize(
    "options", [{}, {"mlp_bias": True, "hidden_activation": "silu", "local_attention": 16}]
)
def test_modern_bert_and_its_head(options, tmp_path):
    name = tiny.write_modern_bert(tmp_path, **options)
    loaded, texts, slots, batch = both_inputs(name, 64)
    theirs, report = transformers.AutoModelForMaskedLM.from_pretrained(
        name, output_loading_info=True
    )
    assert not any(report.values())
    logits = jax.jit(lambda model: model(texts, NO_DROPOUT))(
        MaskedLanguageModel(loaded, nnx.Rngs(0))
    )
    expected = theirs(batch["input_ids"], batch["attention_mask"]).logits
    assert_tokens_match(logits, expected, texts, slots, batch)


def test_a_modern_bert_that_we_cut_and_saved(tmp_path):
    loaded, _, _, batch = both_inputs(tiny.write_modern_bert(tmp_path), 64)
    cut = pruning.with_layers(loaded, 2)
    spec = dataclasses.replace(cut.spec, readout=Readout(pooler=False))
    saved = SavedEncoder.of(cut._replace(spec=spec))
    saved.save(tmp_path / "saved")
    theirs = transformers.AutoModel.from_pretrained(tmp_path / "saved").requires_grad_(False)
    expected = theirs(batch["input_ids"], batch["attention_mask"]).last_hidden_state[:, 0]
    found = Embedder(saved.module(), tiny.one_device())(tokenize(saved.tokenizer, PAIRS))
    np.testing.assert_allclose(found, expected, atol=1e-4, rtol=0)


def test_twenty_four_layers_saved_by_transformers(tmp_path):
    sizes = {"num_hidden_layers": 24, "num_attention_heads": 16, "hidden_size": 32}
    config = transformers.BertConfig(vocab_size=len(tiny.VOCABULARY), intermediate_size=8, **sizes)
    transformers.BertForPreTraining(config).save_pretrained(tmp_path)
    tiny.write_tokenizer(tmp_path)
    loaded, texts, slots, batch = both_inputs(str(tmp_path), 64)
    ours, theirs = classifiers(tmp_path, loaded)
    np.testing.assert_allclose(
        ours(texts, NO_DROPOUT)[slots], theirs(**batch).logits.detach(), atol=1e-4
    )

"""Small models, texts and configs, made without PyTorch or a network."""

import json
import re

import jax
import numpy as np
import safetensors.numpy
import tokenizers
from flax import nnx

from semix_jax.config import files as config_files
from semix_jax.data import tasks
from semix_jax.data.examples import Examples
from semix_jax.data.syntax.trees import Parse, Subtree
from semix_jax.data.tokenization.layout import Layout
from semix_jax.data.tokenization.tokens import Corpus
from semix_jax.encoders.base import Model
from semix_jax.encoders.checkpoints import pretrained
from semix_jax.mixers.base import Setting
from semix_jax.runtime.devices import data_mesh
from semix_jax.targets import SingleLabel
from semix_jax.training.batches import Batcher

WIDTH, DEPTH, HEADS = 16, 2, 2


def packaged_config(name, **fields):
    """A double underscore in a field's name stands for a dot."""
    config = config_files.load(config_files.CONFIGS / f"{name}.py")
    config.update_from_flattened_dict({k.replace("__", "."): v for k, v in fields.items()})
    return config


DEMO = tasks.load(packaged_config("demo"))
SENTENCES = [text for (text,) in DEMO.train.texts]
_WORDS = sorted(set(re.findall(r"\w+|\S", " ".join(SENTENCES).lower())))
VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *_WORDS]


def one_device():
    return data_mesh(jax.devices()[:1])


def write_tokenizer(folder):
    (folder / "vocab.txt").write_text("\n".join(VOCABULARY), "utf-8")
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "BertTokenizer"}')


def write_bert(
    folder,
    edit=lambda tensors: None,
    width=WIDTH,
    depth=DEPTH,
    heads=HEADS,
    vocabulary=None,
    **options,
):
    """Writes a random BERT with a masked-language-model head, named as on the Hub."""
    folder.mkdir(exist_ok=True)
    vocabulary = vocabulary or len(VOCABULARY)
    inner, positions = (2 * width, 64) if width == WIDTH else (4 * width, 512)
    rng = np.random.default_rng(0)
    tensors = {"cls.predictions.bias": rng.normal(size=vocabulary)}
    for name, rows in {"word": vocabulary, "position": positions, "token_type": 2}.items():
        tensors[f"bert.embeddings.{name}_embeddings.weight"] = rng.normal(size=(rows, width))
    dense = dict.fromkeys(["bert.pooler.dense", "cls.predictions.transform.dense"], (width, width))
    norms = ["bert.embeddings", "cls.predictions.transform"]
    for layer in (f"bert.encoder.layer.{index}" for index in range(depth)):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            dense[f"{layer}.attention.{name}"] = (width, width)
        dense[f"{layer}.intermediate.dense"] = (inner, width)
        dense[f"{layer}.output.dense"] = (width, inner)
        norms += [f"{layer}.attention.output", f"{layer}.output"]
    for name, shape in dense.items():
        tensors[f"{name}.weight"] = rng.normal(0, width**-0.5, shape).astype(np.float32)
        tensors[f"{name}.bias"] = rng.normal(0, 0.1, shape[0])
    for name in norms:
        tensors[f"{name}.LayerNorm.gamma"] = rng.normal(1, 0.1, width)
        tensors[f"{name}.LayerNorm.beta"] = rng.normal(0, 0.1, width)
    tensors = {name: value.astype(np.float32, copy=False) for name, value in tensors.items()}
    edit(tensors)
    safetensors.numpy.save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    sizes = {
        "model_type": "bert",
        "vocab_size": vocabulary,
        "hidden_size": width,
        "num_hidden_layers": depth,
        "num_attention_heads": heads,
        "intermediate_size": inner,
        "max_position_embeddings": positions,
    }
    (folder / "config.json").write_text(json.dumps(sizes | options))
    write_tokenizer(folder)
    return str(folder)


def write_modern_bert(folder, **options):
    """Writes a random ModernBERT with its head. Its two local layers see three tokens each way."""
    sizes = {"hidden_size": WIDTH, "num_attention_heads": HEADS, "intermediate_size": WIDTH}
    ids = dict.fromkeys((f"{name}_token_id" for name in ("pad", "bos", "eos", "cls", "sep")), 0)
    config = {"model_type": "modernbert", "vocab_size": len(VOCABULARY), "num_hidden_layers": 3}
    config |= sizes | ids | {"local_attention": 6, "local_rope_theta": 50.0} | options
    shapes = {"decoder.bias": len(VOCABULARY), "head.dense.weight": (WIDTH, WIDTH)}
    shapes["model.embeddings.tok_embeddings.weight"] = len(VOCABULARY), WIDTH
    norms = ["model.embeddings.norm", "model.final_norm", "head.norm"]
    for index in range(config["num_hidden_layers"]):
        for name, parts in {"attn.Wqkv": 3, "attn.Wo": 1, "mlp.Wi": 2, "mlp.Wo": 1}.items():
            shapes[f"model.layers.{index}.{name}.weight"] = parts * WIDTH, WIDTH
            if config.get("attention_bias" if "attn" in name else "mlp_bias"):
                shapes[f"model.layers.{index}.{name}.bias"] = parts * WIDTH
        norms += [f"model.layers.{index}.{name}_norm" for name in ("mlp", "attn")[: 1 + index]]
    rng = np.random.default_rng(0)
    tensors = {name: rng.normal(0, WIDTH**-0.5, shape) for name, shape in shapes.items()}
    tensors |= {f"{name}.weight": rng.normal(1, 0.1, WIDTH) for name in norms}
    folder.mkdir(exist_ok=True)
    tensors = {name: value.astype(np.float32) for name, value in tensors.items()}
    safetensors.numpy.save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    (folder / "config.json").write_text(json.dumps(config))
    vocabulary = {piece: number for number, piece in enumerate(VOCABULARY)}
    tokenizers.BertWordPieceTokenizer(vocabulary).save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text('{"pad_token": "[PAD]", "mask_token": "[MASK]"}')
    return str(folder)


def model(backbone, classes=3):
    rngs = nnx.Rngs(0)
    result = Model(backbone.build(rngs), classes, backbone.dropout, rngs)
    result.head.kernel[...] *= 25  # Large enough for a fault below to show in the logits.
    return result


def backbone(folder, **options):
    return pretrained.load(folder, 64, **options).backbone()


def examples(labels, texts=None, weights=None, classes=2):
    """Takes class numbers."""
    labels, texts = np.asarray(labels), texts or [(str(row),) for row in range(len(labels))]
    target = SingleLabel(tuple(range(max(labels.max() + 1, classes))))
    weights = np.ones(len(labels)) if weights is None else np.asarray(weights, float)
    return Examples(texts, target, labels[:, None] == target.classes, weights)


def corpus_of(tokens):
    """Takes tokenised texts."""
    return Corpus(
        **vars(examples([0] * len(tokens))), tokens=tokens, sources=np.arange(len(tokens))
    )


def corpus(tokenizer, rows=6, pairs=False):
    """Texts of unequal lengths in three classes."""
    texts = [(SENTENCES[i], SENTENCES[-i])[: 1 + pairs] for i in range(1, rows + 1)]
    return Corpus.tokenized(examples(np.arange(rows) % 3, texts, classes=3), tokenizer)


def pack(tokens, shards=1):
    layout = Layout(tokens, shards)
    return layout.pack(layout.tight())


def inputs(corpus, mixer, pairs, shards=1, seed=0, **rates):
    batcher = Batcher(corpus, mixer, shards, np.random.default_rng(seed), **rates)
    update = batcher.draft(pairs)
    return batcher.pack(update, [layout.tight() for layout in update.layouts])


def word_pair_parses():
    """Parses in which every two neighbouring words form a subtree."""
    parses = {}
    for sentence in SENTENCES:
        spans = [match.span() for match in re.finditer(r"\S+", sentence)]
        subtrees = [Subtree(spans[i][0], spans[i + 1][1], 2) for i in range(len(spans) - 1)]
        parses[sentence] = Parse(tuple(stop for _, stop in spans), tuple(subtrees))
    return parses


def setting(backbone, layers=(6, 12)):
    return Setting(backbone.depth, layers, backbone.tokenizer, False, word_pair_parses)


def config(encoder, **fields):
    """The demo, cut down."""
    sizes = {"data__shots": 2, "data__eval_limit": 12, "stage1__updates": 2, "stage2__updates": 2}
    return packaged_config("demo", encoder=encoder, **sizes | fields)


def read_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]

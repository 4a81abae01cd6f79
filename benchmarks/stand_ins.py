"""Random weights of real architectures, and made-up rows of the real tasks' lengths.

python -m benchmarks.stand_ins FOLDER [WIDTH DEPTH]

FOLDER gets `bert`, `minilm`, a shallow encoder of each family in `families/`, and `data/`.
"""

import json
import sys
from pathlib import Path

import numpy as np

# The first tell the classes apart. They are English, so that `fit` takes its English presets.
_WORDS = ["the", "would", "with", "they", "which", "their", "should", "have"]
_WORDS += map(str, range(len(_WORDS), 30_517))
_SHALLOW = 2  # One whole layer, and the last, which computes less.
_TELLING_SHARE, _TELLING_WORDS = 0.5, 4  # Of a text's words, and for each class.
# Each has its label column, classes, and each sentence's mean and deviation in tokens.
_TASKS = {
    "rte": ("label", 2, [(57, 38), (10, 5)]),
    "sst2": ("label", 2, [(11, 9)]),
    "trec": ("label_coarse", 6, [(10, 4)]),
}


def write_encoder(folder: Path, kind: str, width: int, depth: int) -> None:
    """Weights are large enough for attention to tell tokens apart."""
    import jax
    import safetensors.numpy
    import tokenizers
    import transformers

    from semix_jax.encoders.checkpoints import checkpoint
    from semix_jax.encoders.checkpoints.families import FAMILIES

    config, family = transformers.AutoConfig.for_model(kind), FAMILIES[kind]
    config.hidden_size, config.num_hidden_layers = width, depth
    config.intermediate_size = config.hidden_dim = 4 * width
    config.num_attention_heads = 12 if width % 96 == 0 else 2
    if kind == "modernbert":  # Start at a local layer, since a shallow encoder has one whole layer.
        config.layer_types = config.layer_types[2:][:depth]
    config.save_pretrained(folder)
    rng = np.random.default_rng(0)
    noise = jax.tree.map(
        lambda leaf: rng.standard_normal(leaf.shape, np.float32),
        checkpoint.skeleton_of(family.spec(config)),
    )
    tensors = {
        name: np.ascontiguousarray(value * value.shape[-1] ** -0.5 + _is_scale(name))
        for name, value in checkpoint.encoder_tensors(noise, family).items()
    }
    if kind == "bert":  # Nothing reads this head, but with it the default preset has two views.
        tensors |= {f"{name}.bias": np.zeros(width, "f4") for name in family.masked_lm.values()}
    safetensors.numpy.save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    (folder / "vocab.txt").write_text("\n".join([*special, *_WORDS]))
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "BertTokenizer"}')
    if kind == "modernbert":  # transformers reads no other file of its tokenizer.
        tokenizers.BertWordPieceTokenizer(f"{folder}/vocab.txt").save(f"{folder}/tokenizer.json")


def _is_scale(name: str) -> bool:
    return name.lower().endswith("norm.weight")


def write_rows(path: Path, task: str, count: int) -> None:
    """Some words belong to one class, so that a model has something to learn."""
    column, classes, sentences = _TASKS[task]
    rng = np.random.default_rng(count)

    def sentence(label: int, mean: float, deviation: float) -> str:
        length = max(round(rng.gamma((mean / deviation) ** 2, deviation**2 / mean)), 1)
        telling = label * _TELLING_WORDS + rng.integers(_TELLING_WORDS, size=length)
        is_telling = rng.random(length) < _TELLING_SHARE
        words = np.where(is_telling, telling, rng.integers(9000, size=length))
        return " ".join(_WORDS[index] for index in words)

    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        for label in (row % classes for row in range(count)):
            sides = (sentence(label, *each) for each in sentences)
            texts = zip(("text", "text_pair"), sides, strict=False)
            print(json.dumps({**dict(texts), column: label}), file=file)


def main(folder: Path, width: int = 768, depth: int = 12) -> None:
    from semix_jax.encoders.checkpoints.families import FAMILIES

    write_encoder(folder / "bert", "bert", width, depth)
    write_encoder(minilm := folder / "minilm", "bert", min(width, 384), min(depth, 6))
    (minilm / "modules.json").write_text('[{"type": "Pooling", "path": "pooling"}]')
    (minilm / "pooling").mkdir()
    (minilm / "pooling/config.json").write_text('{"pooling_mode": "mean"}')
    for kind in FAMILIES:
        write_encoder(folder / "families" / kind, kind, width, _SHALLOW)
    for task in _TASKS:
        for split, count in {"train": 2490, "validation": 277, "test": 500}.items():
            write_rows(folder / "data" / task / f"{split}.jsonl", task, count)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))

"""Random weights of BERT's and MiniLM's shapes, and random texts of the tasks' lengths.

python -m benchmarks.stand_ins FOLDER [WIDTH DEPTH]
"""

import json
import sys
from pathlib import Path

import numpy as np

_WORDS = [f"w{index}" for index in range(30_517)]
# Each has its label column, classes, and each sentence's mean and deviation in tokens.
_TASKS = {
    "rte": ("label", 2, [(57, 38), (10, 5)]),
    "sst2": ("label", 2, [(11, 9)]),
    "trec": ("label_coarse", 6, [(10, 4)]),
}


def write_bert(folder: Path, width: int = 768, depth: int = 12) -> None:
    import transformers

    sizes = {"hidden_size": width, "intermediate_size": 4 * width, "num_hidden_layers": depth}
    config = transformers.BertConfig(num_attention_heads=max(width // 64, 1), **sizes)
    transformers.BertModel(config).save_pretrained(folder)
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    (folder / "vocab.txt").write_text("\n".join([*special, *_WORDS]))
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "BertTokenizer"}')


def write_rows(path: Path, task: str, count: int) -> None:
    column, classes, sentences = _TASKS[task]
    rng = np.random.default_rng(count)

    def sentence(mean: float, deviation: float) -> str:
        length = round(rng.gamma((mean / deviation) ** 2, deviation**2 / mean))
        return " ".join(_WORDS[index] for index in rng.integers(9000, size=max(length, 1)))

    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        for row in range(count):
            sides = (sentence(*each) for each in sentences)
            texts = zip(("text", "text_pair"), sides, strict=False)
            print(json.dumps({**dict(texts), column: row % classes}), file=file)


def main(folder: str, *sizes: str) -> None:
    write_bert(Path(folder, "bert"), *map(int, sizes))
    write_bert(Path(folder, "small"), *map(int, sizes or (384, 6)))
    for task in _TASKS:
        for split, count in {"train": 5000, "validation": 277, "test": 500}.items():
            write_rows(Path(folder, "data", task, f"{split}.jsonl"), task, count)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""A random encoder so small that a measurement is of the pipeline around it.

    python -m benchmarks.small_bert FOLDER WIDTH

It has a process of its own, since a child's peak memory counts its parent's.
"""

import sys

import transformers


def main(folder: str, width: str) -> None:
    sizes = {"hidden_size": int(width), "intermediate_size": 4 * int(width)}
    config = transformers.BertConfig(num_hidden_layers=2, num_attention_heads=2, **sizes)
    transformers.BertModel(config).save_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
    tokenizer.save_pretrained(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])

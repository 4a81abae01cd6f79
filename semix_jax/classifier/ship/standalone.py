"""Classifies texts with the model in this folder. It needs only onnxruntime and tokenizers.

python predict.py [FILE]    # One text a line, with a tab between the two of a pair.
"""

import argparse
import functools
import io
import itertools
import json
import os
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Else it reports its use to Microsoft.

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from semix_jax.data.tokenization.windows import Parts, Sides, split

INPUTS = {
    "input_ids": "ids",
    "token_type_ids": "type_ids",
    "attention_mask": "attention_mask",
    "special_tokens_mask": "special_tokens_mask",
}
BATCH_TOKENS, LINES_AT_ONCE, MOST_CHARACTERS = 1024, 4096, 1_000_000
SHORT = 10_000  # Characters.
TABLES = ".csv", ".json", ".jsonl", ".ods", ".parquet", ".xls", ".xlsx"


class Classifier:
    """All cores share each batch. For many short texts, a worker for each core is quicker."""

    def __init__(self, folder: str | Path = Path(__file__).parent, workers: int = 1):
        path, options = Path(folder, "model.onnx"), onnxruntime.SessionOptions()
        self.workers, options.intra_op_num_threads = workers, 1 if workers > 1 else 0
        self.session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self.about = json.loads(self.session.get_modelmeta().custom_metadata_map["semix_jax"])
        self.tokenizers = {
            suffix: Tokenizer.from_file(str(Path(folder, f"tokenizer{suffix}.json")))
            for suffix in self.about["parts"]
        }

    def predict(self, texts: Sequence[str | Sequence[str]]) -> list[dict[str, Any]]:
        """Takes strings, or pairs of strings. Returns an answer for each."""
        if isinstance(texts, str):
            raise ValueError("That is one string. Give a list of texts.")
        checked = list(map(self._checked, texts))
        windows = {
            suffix: list(split(tokenizer, checked, self.about["parts"][suffix]))
            for suffix, tokenizer in self.tokenizers.items()
        }
        names, answers = [output.name for output in self.session.get_outputs()], {}

        def answer(rows: list[int]) -> None:
            inputs: dict[str, np.ndarray] = {}
            for suffix, own in windows.items():
                inputs |= {name + suffix: array for name, array in padded([own[r] for r in rows])}
            columns = (output.tolist() for output in self.session.run(None, inputs))
            for row, *values in zip(rows, *columns, strict=True):
                answers[row] = self._answer(checked[row], dict(zip(names, values, strict=True)))

        with ThreadPoolExecutor(self.workers) as pool:
            list(pool.map(answer, batches(windows[""])))
        return [answers[row] for row in range(len(checked))]

    def _checked(self, text: str | Sequence[str]) -> Sides:
        sides = [side.strip() for side in ([text] if isinstance(text, str) else text)]
        if len(sides) != 1 + self.about["pairs"]:
            kind = "pairs of texts" if self.about["pairs"] else "single texts"
            raise ValueError(f"The model reads {kind}. Give only those.")
        if max(map(len, sides)) > MOST_CHARACTERS:
            raise ValueError(f"A text has over {MOST_CHARACTERS:,} characters. Split it.")
        return tuple(sides)

    def _answer(self, text: Sides, outputs: dict[str, Any]) -> dict[str, Any]:
        chosen = list(itertools.compress(self.about["classes"], outputs["chosen"]))
        return {
            **({"labels": chosen} if self.about["multi_label"] else {"label": chosen[0]}),
            "confidence": outputs["confidence"],
            "probabilities": dict(zip(self.about["names"], outputs["probabilities"], strict=True)),
            "novelty": outputs.get("novelty"),
            "abstain": outputs.get("abstain", False) or not any(text),
        }


def batches(texts: Sequence[Parts]) -> Iterator[list[int]]:
    """Yields the rows of texts of like length."""
    sizes = [len(parts[0][0]) * sum(map(len, parts)) for parts in texts]
    rows = sorted(range(len(texts)), key=sizes.__getitem__)
    while rows:
        count = max(BATCH_TOKENS // sizes[rows[-1]], 1)
        yield rows[-count:]
        del rows[-count:]


def padded(texts: Sequence[Parts]) -> Iterator[tuple[str, np.ndarray]]:
    """Yields one encoder's inputs."""
    yield "windows", np.array([list(map(len, parts)) for parts in texts], np.int32)
    windows = [window for parts in texts for part in parts for window in part]
    for name, field in INPUTS.items():
        array = np.zeros((len(windows), max(map(len, windows))), np.int32)
        for row, window in zip(array, windows, strict=True):
            row[: len(window)] = getattr(window, field)
        yield name, array


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", default="-", help="by default, standard input")
    name, model_with = parser.parse_args().file, functools.cache(Classifier)
    if Path(name).suffix.lower() in TABLES:
        raise ValueError(f"{name} is a table. Give a file with one text a line.")
    source = sys.stdin.buffer if name == "-" else Path(name).open("rb")  # noqa: SIM115
    with io.TextIOWrapper(source, "utf-8-sig") as lines:
        while chunk := list(itertools.islice(lines, LINES_AT_ONCE)):
            is_short = max(map(len, chunk)) < SHORT  # Long texts at once would fill the memory.
            model = model_with(workers=(os.cpu_count() or 1) if is_short else 1)
            texts = [line.split("\t") if model.about["pairs"] else line for line in chunk]
            for answer in model.predict(texts):
                print(json.dumps(answer))


if __name__ == "__main__":
    try:
        main()
    except UnicodeDecodeError:
        sys.exit("error: The texts are not in UTF-8. Save them so.")
    except (ValueError, OSError) as error:
        sys.exit(f"error: {error}")

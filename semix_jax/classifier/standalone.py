"""Classifies texts with the model in this folder. It needs only onnxruntime and tokenizers.

python predict.py < texts.txt    # One text a line, with a tab between the two of a pair.
"""

import io
import itertools
import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Else it reports its use to Microsoft.

import numpy as np
import onnxruntime
from tokenizers import Encoding, Tokenizer

Text = list[str]  # One text, or the two of a pair.
Parts = list[list[Encoding]]  # The windows of each part of a text that an encoder reads.
INPUTS = {
    "input_ids": "ids",
    "token_type_ids": "type_ids",
    "attention_mask": "attention_mask",
    "special_tokens_mask": "special_tokens_mask",
}
BATCH_TOKENS, LINES_AT_ONCE, MOST_CHARACTERS = 1024, 4096, 1_000_000


class Classifier:
    def __init__(self, folder: str | Path = Path(__file__).parent):
        path = Path(folder, "model.onnx")
        self.session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
        self.about = json.loads(self.session.get_modelmeta().custom_metadata_map["semix_jax"])
        self.tokenizers = {}
        for suffix in self.about["parts"]:
            tokenizer = Tokenizer.from_file(str(Path(folder, f"tokenizer{suffix}.json")))
            tokenizer.encode_special_tokens = True  # A user's "[SEP]" is text.
            self.tokenizers[suffix] = tokenizer

    def predict(self, texts: Sequence[str | Sequence[str]]) -> list[dict[str, Any]]:
        """Takes strings, or pairs of strings. Returns an answer for each."""
        if isinstance(texts, str):
            raise ValueError("That is one string. Give a list of texts.")
        checked = list(map(self._checked, texts))
        split = {suffix: [self._split(t, suffix) for t in checked] for suffix in self.tokenizers}
        names, answers = [output.name for output in self.session.get_outputs()], {}
        for rows in batches(split[""]):
            inputs: dict[str, np.ndarray] = {}
            for suffix, own in split.items():
                inputs |= {name + suffix: array for name, array in padded([own[r] for r in rows])}
            columns = (output.tolist() for output in self.session.run(None, inputs))
            for row, *values in zip(rows, *columns, strict=True):
                answers[row] = self._answer(checked[row], dict(zip(names, values, strict=True)))
        return [answers[row] for row in range(len(checked))]

    def _checked(self, text: str | Sequence[str]) -> Text:
        sides = [side.strip() for side in ([text] if isinstance(text, str) else text)]
        if len(sides) != 1 + self.about["pairs"]:
            kind = "pairs of texts" if self.about["pairs"] else "single texts"
            raise ValueError(f"The model reads {kind}. Give only those.")
        if max(map(len, sides)) > MOST_CHARACTERS:
            raise ValueError(f"A text has over {MOST_CHARACTERS:,} characters. Split it.")
        return sides

    def _split(self, text: Text, suffix: str) -> Parts:
        tokenizer, (first, *sentences) = self.tokenizers[suffix], self.about["parts"][suffix]
        cut = cut_if_both_long(tokenizer, text)
        window = tokenizer.encode(cut[0], cut[1] if cut[1:] else None)
        parts = [[window, *window.overflowing] if first == "whole" and cut == text else [window]]
        for pattern, start, stop in map(self.about["sentences"].get, sentences):
            parts.append([tokenizer.encode(re.findall(pattern, text[0][start:stop])[0].strip())])
        return parts

    def _answer(self, text: Text, outputs: dict[str, Any]) -> dict[str, Any]:
        chosen = list(itertools.compress(self.about["classes"], outputs["chosen"]))
        return {
            **({"labels": chosen} if self.about["multi_label"] else {"label": chosen[0]}),
            "confidence": outputs["confidence"],
            "probabilities": dict(zip(self.about["names"], outputs["probabilities"], strict=True)),
            "novelty": outputs.get("novelty"),
            "abstain": outputs.get("abstain", False) or not any(text),
        }


def cut_if_both_long(tokenizer: Tokenizer, text: Text) -> Text:
    """Of two long sides, only the starts are read. The longer side stays the longer."""
    assert tokenizer.truncation is not None
    most = tokenizer.truncation["max_length"]
    if len(text) == 1 or min(map(len, text)) <= most:
        return text
    sides = [tokenizer.encode(side, add_special_tokens=False) for side in text]
    first, second = (len(side) + sum(map(len, side.overflowing)) for side in sides)
    if min(first, second) <= most:
        return text
    lasts = (-1, -most // 4) if first > second else (-most // 4, -1)
    return [t[: side.offsets[at][1]] for t, side, at in zip(text, sides, lasts, strict=True)]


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
    model, lines = Classifier(), io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig")
    while chunk := list(itertools.islice(lines, LINES_AT_ONCE)):
        texts = [line.split("\t") if model.about["pairs"] else line for line in chunk]
        for answer in model.predict(texts):
            print(json.dumps(answer))


if __name__ == "__main__":
    try:
        main()
    except UnicodeDecodeError:
        sys.exit("error: The texts are not in UTF-8. Save them so.")
    except ValueError as error:
        sys.exit(f"error: {error}")

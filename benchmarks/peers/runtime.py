"""A lean script on ONNX Runtime: sorted batches of 32, mean pooling and a linear head.

python benchmarks/peers/runtime.py MODEL.onnx TOKENIZER.json < TEXTS
"""

import json
import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

_FIELDS = {"input_ids": "ids", "token_type_ids": "type_ids", "attention_mask": "attention_mask"}


def main(model: str, vocabulary: str) -> None:
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    tokenizer = Tokenizer.from_file(vocabulary)
    tokenizer.enable_truncation(256)
    tokenizer.no_padding()
    encodings = tokenizer.encode_batch(sys.stdin.read().splitlines())
    order = np.argsort(list(map(len, encodings)))
    vectors = np.empty((len(order), 384), np.float32)
    for rows in np.split(order, range(32, len(order), 32)):
        batch = [encodings[row] for row in rows]
        for encoding in batch:
            encoding.pad(len(batch[-1]))
        inputs = {name: np.array([getattr(e, own) for e in batch]) for name, own in _FIELDS.items()}
        states, mask = (
            session.run(None, inputs)[0],
            inputs["attention_mask"][..., None].astype("f4"),
        )
        vectors[rows] = (states * mask).sum(axis=1) / mask.sum(axis=1)
    odds = np.exp(vectors @ np.eye(384, 6))
    for own in odds / odds.sum(axis=1, keepdims=True):
        print(json.dumps({"label": int(own.argmax()), "probabilities": own.tolist()}))


if __name__ == "__main__":
    main(*sys.argv[1:])

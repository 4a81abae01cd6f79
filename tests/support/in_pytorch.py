"""A model folder's probabilities before any doubt, worked out plainly with transformers."""

import json
import re
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch.nn.functional import linear, normalize
from transformers import AutoModel, AutoTokenizer

OPENING = r"(?s)(.{12,}?(?:[.!?]\s|[。\uff01\uff1f\n])|.*)"
ENDING = r"(?s)(?:.*(?:[.!?]\s|[。\uff01\uff1f\n])(?=.{12}))?(.*)"


@torch.no_grad()
def probabilities(folder, *text):
    "Takes one text, or the two of a pair."
    folder, text, logits = Path(folder), [side.strip() for side in text], [0]
    manifest = json.loads((folder / "classifier.json").read_bytes())
    heads = load_file(folder / "heads.safetensors")
    for name, entry in manifest["encoders"].items():
        tokenizer = AutoTokenizer.from_pretrained(folder / name)
        model, vectors = AutoModel.from_pretrained(folder / name), []
        for part in entry["parts"]:
            windows = split(tokenizer, text, part)
            sizes = torch.tensor([max(w.special_tokens_mask.count(0), 1.0) for w in windows])
            read = torch.stack([vector(model, window, entry["readout"]) for window in windows])
            vectors.append(sizes / sizes.sum() @ read)
        own = linear(torch.cat(vectors), heads[name + ".weight"], heads[name + ".bias"])
        logits.append(logits[-1] + own)
    logits = in_cascade(logits[1:], manifest["exits"], manifest["target"])
    return logits.sigmoid() if manifest["target"]["kind"] == "labels" else logits.softmax(0)


def in_cascade(sums, exits, target):
    "Takes the sums of the first view's logits, of the first two's, and so on."
    if not exits:
        return sums[-1]
    early = exits[0]["factor"] * sums[0] + torch.tensor(exits[0]["offsets"])
    if target["kind"] == "labels":
        lead = (early - torch.tensor(target["threshold"]).logit()).abs().min()
    else:
        lead = -early.topk(2).values.diff()[0]
    share = ((lead / exits[0]["margin"] - 0.8) / 0.2).clamp(0, 1)
    return share * early + (1 - share) * in_cascade(sums[1:], exits[1:], target)


def split(tokenizer, text, part):
    if part == "start":
        text = [text[0][:600].strip()]
    if part == "first_line":
        text = [(text[0][:12] + text[0][12:600].partition("\n")[0]).strip()]
    if part == "opening":
        text = [re.findall(OPENING, text[0][:200])[0].strip()]
    if part == "ending":
        text = [re.findall(ENDING, text[0][-200:])[0].strip()]
    lengths = [len(tokenizer.tokenize(side, verbose=False)) for side in text]
    two_long_sides = len(text) == 2 and min(lengths) > tokenizer.model_max_length
    first = tokenizer(*([side] for side in text), truncation=True)[0]
    return [first, *first.overflowing] if part == "whole" and not two_long_sides else [first]


def vector(model, window, readout):
    inputs, mask = {"input_ids": torch.tensor([window.ids])}, readout["mask_id"]
    if getattr(model.config, "type_vocab_size", 0):
        inputs["token_type_ids"] = torch.tensor([window.type_ids])
    states = model(**inputs).last_hidden_state[0, readout["skipped_tokens"] :]
    if readout["pooler"]:
        own = load_file(Path(model.name_or_path) / "model.safetensors")
        return linear(states[0], own["pooler.dense.weight"], own["pooler.dense.bias"]).tanh()
    pooled = {
        "cls": states[0 if mask is None else window.ids.index(mask)],
        "max": states.amax(0),
        "mean": states.mean(0),
        "mean_sqrt_len_tokens": states.sum(0) / len(states) ** 0.5,
    }
    joined = torch.cat([pooled[name] for name in readout["poolings"]])[: readout["dimensions"]]
    return normalize(joined, dim=0) * len(joined) ** 0.5 if readout["normalized"] else joined

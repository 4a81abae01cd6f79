"""The model card."""

import json
import re
from typing import Any

from semix_jax.classifier import estimates
from semix_jax.classifier.model import Ensemble
from semix_jax.data.tokenization import passages

_HEAD = """\
# A text classifier

{origin} by semix_jax with the `{preset}` preset. It reads {reads}.
{estimate}
Classes, in the order of the probabilities:

{classes}

Base models, whose licences apply:

{base_models}

"""

_CARD = """\
## Use

```
semix predict FOLDER texts.csv
```

Each `encoder_N` is a standard checkpoint, so PyTorch gives the same probabilities:

```python
{snippet}```
{texts}\
"""

_TEXTS = """
`texts.json` holds the training texts, for `--explain`. The model works without that file.
"""

_EXPORT = """\
## Use

The weights are {precision}. Install `onnxruntime` and `tokenizers`, and run this in this folder:

```python
from predict import Classifier

model = Classifier()
for answer in model.predict([{example}]):
    print(answer["{key}"], answer["probabilities"], answer["abstain"])
```

`python predict.py < texts.txt` prints the same answers as JSON Lines. {abstain}

## From another language

`predict.py` shows how texts become the inputs of `model.onnx`, which are all int32. With several
encoders, the later ones' inputs and tokenizers end in `_1`, `_2` and so on. The model's metadata
holds the classes, as JSON under `semix_jax`.

| Input | Shape | Holds |
|---|---|---|
| `input_ids`, `token_type_ids`, `attention_mask`, `special_tokens_mask` | windows, length | \
The tokenizer's output for each window of each text, padded with zeros |
| `windows` | texts, parts | How many of those rows belong to each part of each text, in order |

The outputs are `probabilities` and `chosen` for each text and class, and `confidence`{outputs}
for each text.
"""

_SNIPPET = f'''\
import json
import re
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch.nn.functional import linear, normalize
from transformers import AutoModel, AutoTokenizer

OPENING = r"{passages.OPENING}"
ENDING = r"{passages.ENDING}"


@torch.no_grad()
def probabilities(folder, *text):
    "Takes one text, or the two of a pair."
    folder, text, logits = Path(folder), [side.strip() for side in text], 0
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
        logits += linear(torch.cat(vectors), heads[name + ".weight"], heads[name + ".bias"])
    return logits.sigmoid() if manifest["target"]["kind"] == "labels" else logits.softmax(0)


def split(tokenizer, text, part):
    if part == "opening":
        text = [re.findall(OPENING, text[0][:200])[0].strip()]
    if part == "ending":
        text = [re.findall(ENDING, text[0][-200:])[0].strip()]
    lengths = [len(tokenizer.tokenize(side, verbose=False)) for side in text]
    two_long_sides = len(text) == 2 and min(lengths) > tokenizer.model_max_length
    first = tokenizer(*([side] for side in text), truncation=True)[0]
    return [first, *first.overflowing] if part == "whole" and not two_long_sides else [first]


def vector(model, window, readout):
    inputs, mask = dict(input_ids=torch.tensor([window.ids])), readout["mask_id"]
    if getattr(model.config, "type_vocab_size", 0):
        inputs["token_type_ids"] = torch.tensor([window.type_ids])
    states = model(**inputs).last_hidden_state[0, readout["skipped_tokens"] :]
    if readout["pooler"]:
        own = load_file(Path(model.name_or_path) / "model.safetensors")
        return linear(states[0], own["pooler.dense.weight"], own["pooler.dense.bias"]).tanh()
    pooled = dict(
        cls=states[0 if mask is None else window.ids.index(mask)],
        max=states.amax(0),
        mean=states.mean(0),
        mean_sqrt_len_tokens=states.sum(0) / len(states) ** 0.5,
    )
    joined = torch.cat([pooled[name] for name in readout["poolings"]])[: readout["dimensions"]]
    return normalize(joined, dim=0) * len(joined) ** 0.5 if readout["normalized"] else joined
'''


def render(ensemble: Ensemble) -> str:
    texts = _TEXTS if ensemble.rows.texts is not None else ""
    return _head(ensemble) + _CARD.format(texts=texts, snippet=_SNIPPET)


def render_export(ensemble: Ensemble, int8: bool, abstain_rate: float | None) -> str:
    abstain = "This model abstains only on an empty text."
    if abstain_rate:
        abstain = f"`abstain` is true for about {100 * abstain_rate:.3g}% of usual texts."
    return _head(ensemble) + _EXPORT.format(
        precision="int8, and word vectors int4" if int8 else "float32",
        example='("A text", "Its pair")' if ensemble.reads_pairs else '"A text"',
        key=ensemble.target.key,
        abstain=abstain,
        outputs=", `novelty` and `abstain`" if abstain_rate else "",
    )


def _head(ensemble: Ensemble) -> str:
    estimate = f"\n{estimates.headline(found)}\n" if (found := ensemble.estimate()) else ""
    if ensemble.teacher:
        estimate = f"\n{estimates.render_teacher(ensemble.teacher)}\n"
    return _HEAD.format(
        origin="Distilled from a model that was fitted" if ensemble.teacher else "Fitted",
        preset=ensemble.settings.preset,
        reads="pairs of texts" if ensemble.reads_pairs else "single texts",
        estimate=estimate,
        classes="\n".join(map(_item, ensemble.target.classes)),
        base_models="\n".join(_item(member.base_model) for member in ensemble.members),
    )


def _item(value: Any) -> str:
    """A one-line code span with no backtick inside, so that users' text is never markup."""
    literal = json.dumps(value, ensure_ascii=False)
    return "- `{}`".format(re.sub("[`<\u2028\u2029]", lambda m: f"\\u{ord(m[0]):04x}", literal))

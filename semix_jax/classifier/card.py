"""The model card."""

import json
import re
from typing import Any

from semix_jax.classifier import calibration
from semix_jax.classifier.model import Ensemble

_CARD = """\
# A text classifier

Fitted by semix_jax with the `{preset}` preset. It reads {reads}.
{estimate}{texts}
Classes, in the order of the probabilities:

{classes}

Base models, whose licences apply:

{base_models}

## Use

```
semix predict FOLDER texts.csv
```

Each `encoder_N` is a standard checkpoint, so PyTorch gives the same probabilities:

```python
{snippet}```
"""

_TEXTS = """
`texts.json` holds the training texts, for `--explain`. The model works without that file.
"""

_SNIPPET = '''\
import json
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch.nn.functional import linear, normalize
from transformers import AutoModel, AutoTokenizer


@torch.no_grad()
def probabilities(folder, *text):
    """Takes one text, or the two of a pair."""
    folder, logits = Path(folder), 0
    heads = load_file(folder / "heads.safetensors")
    for name, entry in json.loads((folder / "classifier.json").read_bytes())["encoders"].items():
        readout, tokenizer = entry["readout"], AutoTokenizer.from_pretrained(folder / name)
        inputs = tokenizer(*([side.strip()] for side in text), truncation=True, return_tensors="pt")
        states = AutoModel.from_pretrained(folder / name)(**inputs).last_hidden_state[0]
        ids, mask = inputs["input_ids"][0].tolist(), readout["mask_id"]
        pooled = {
            "cls": states[0 if mask is None else ids.index(mask)],
            "max": states.amax(0),
            "mean": states.mean(0),
            "mean_sqrt_len_tokens": states.sum(0) / len(ids) ** 0.5,
        }
        vector = torch.cat([pooled[pooling] for pooling in readout["poolings"]])
        if readout["normalized"]:
            vector = normalize(vector, dim=0) * len(vector) ** 0.5
        if readout["pooler"]:
            own = load_file(folder / name / "model.safetensors")
            vector = linear(vector, own["pooler.dense.weight"], own["pooler.dense.bias"]).tanh()
        logits += linear(vector, heads[f"{name}.weight"], heads[f"{name}.bias"])
    return logits.softmax(0)
'''


def render(ensemble: Ensemble) -> str:
    return _CARD.format(
        preset=ensemble.settings.preset,
        reads="pairs of texts" if ensemble.reads_pairs else "single texts",
        estimate=f"\n{calibration.headline(found)}\n" if (found := ensemble.estimate()) else "",
        texts=_TEXTS if ensemble.rows.texts is not None else "",
        classes="\n".join(map(_item, ensemble.target.classes)),
        base_models="\n".join(_item(member.base_model) for member in ensemble.members),
        snippet=_SNIPPET,
    )


def _item(value: Any) -> str:
    """A one-line code span with no backtick inside, so that users' text is never markup."""
    literal = json.dumps(value, ensure_ascii=False)
    return "- `{}`".format(re.sub("[`<\u2028\u2029]", lambda m: f"\\u{ord(m[0]):04x}", literal))

"""An export's README."""

from semix_jax.classifier.model import card
from semix_jax.classifier.model.ensemble import Ensemble

_EXPORT = """\
## Use

The weights are {precision}. Install `onnxruntime` {runtime} or later and `tokenizers`, and run this
in this folder:

```python
from predict import Classifier

model = Classifier()
for answer in model.predict([{example}]):
    print(answer["{key}"], answer["probabilities"], answer["abstain"])
```

`python predict.py texts.txt` prints the same answers as JSON Lines. {abstain}

## From another language

`predict.py` shows how texts become the inputs of `model.onnx`, which are all int32. With several
encoders, the later ones' inputs and tokenizers end in `_1`, `_2` and so on. `classes.json` lists
the classes in the order of the outputs.

| Input | Shape | Holds |
|---|---|---|
| `input_ids`, `token_type_ids`, `attention_mask`, `special_tokens_mask` | windows, length | \
The tokenizer's output for each window of each text, padded with zeros |
| `windows` | texts, parts | How many of those rows belong to each part of each text, in order |

The outputs are `probabilities` and `chosen` for each text and class, and `confidence`{outputs}
for each text.
"""


def render(ensemble: Ensemble, int8: bool, abstain_rate: float | None) -> str:
    abstain = "This model abstains only on an empty text."
    if abstain_rate:
        abstain = f"`abstain` is true for about {100 * abstain_rate:.3g}% of usual texts."
    return card.head(ensemble) + _EXPORT.format(
        precision="int8, and word vectors int4" if int8 else "float32",
        runtime="1.20.1" if int8 else "1.19.2",
        example='("A text", "Its pair")' if ensemble.reads_pairs else '"A text"',
        key=ensemble.target.key,
        abstain=abstain,
        outputs=", `novelty` and `abstain`" if abstain_rate else "",
    )

"""The model card."""

import json
import re
from pathlib import Path
from typing import Any

from semix_jax.classifier.model import summary
from semix_jax.classifier.model.ensemble import Ensemble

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

To run it from a service or another language, without JAX, export it to ONNX:

```
semix export FOLDER --out shipped
```
{texts}\
"""

_TEXTS = """
`texts.json` holds the training texts, for `--explain`. The model works without that file.
"""


def render(ensemble: Ensemble) -> str:
    texts = _TEXTS if ensemble.rows.texts is not None else ""
    return head(ensemble) + _CARD.format(texts=texts)


def head(ensemble: Ensemble) -> str:
    """Returns the start of the card, which an export shares."""
    estimate = f"\n{summary.headline(found)}\n" if (found := ensemble.estimate()) else ""
    if ensemble.teacher:
        estimate = f"\n{summary.of_student(ensemble.teacher)}\n"
    return _HEAD.format(
        origin="Distilled from a model that was fitted" if ensemble.teacher else "Fitted",
        preset=ensemble.settings.preset,
        reads="pairs of texts" if ensemble.reads_pairs else "single texts",
        estimate=estimate,
        classes="\n".join(map(_item, ensemble.target.classes)),
        base_models="\n".join(_item(public_name(member.base_model)) for member in ensemble.members),
    )


def public_name(model: str) -> str:
    """Keeps only the last name of a folder, since its path may tell of a person or a project."""
    path = Path(model)
    is_local = path.is_absolute() or model.startswith((".", "~")) or path.is_dir()
    return f"./{path.name}" if is_local else model


def _item(value: Any) -> str:
    """A one-line code span with no backtick inside, so that users' text is never markup."""
    literal = json.dumps(value, ensure_ascii=False)
    return "- `{}`".format(re.sub("[`<\u2028\u2029]", lambda m: f"\\u{ord(m[0]):04x}", literal))

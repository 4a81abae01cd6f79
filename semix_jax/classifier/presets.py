"""The presets, and which of their views read a given set of texts."""

import dataclasses
import logging
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from semix_jax.classifier.model.settings import Settings
from semix_jax.classifier.views.view import View
from semix_jax.data import languages
from semix_jax.data.class_names import description
from semix_jax.data.examples import Examples
from semix_jax.data.labels import Text
from semix_jax.errors import UsageError
from semix_jax.targets import MultiLabel

_log = logging.getLogger(__name__)
# From so many rows, and so many for each class, so many times a view's layers are trained.
MANY_ROWS, MANY_A_CLASS, DEEPER = 100, 20, 3


class Preset(NamedTuple):
    singles: tuple[View, ...]
    pairs: tuple[View, ...]
    by_target: Mapping[str, tuple[View, ...]] = {}  # In place of `singles`, by the target's key.
    names: tuple[View, ...] = ()  # For a fit with no examples, only the classes' names.


_BERT = View("google-bert/bert-base-uncased", two_stage=True, parts=("first_window",))
_MULTILINGUAL_BERT = dataclasses.replace(_BERT, model="google-bert/bert-base-multilingual-cased")
_E5, _E5_BASE = "intfloat/e5-small-v2", "intfloat/e5-base-v2"
_CLOZE = View("FacebookAI/roberta-base", at_mask=True, weight=0.7)
_MPNET = View("sentence-transformers/all-mpnet-base-v2", weight=0.5)  # For many fine classes.

PRESETS = {
    "accurate": Preset(
        singles=(
            View(_E5, layers=4, updates=20),
            dataclasses.replace(_CLOZE, weight=0.5),
            View(_E5_BASE, weight=0.5),
        ),
        pairs=(View("FacebookAI/roberta-large-mnli", layers=2, updates=12), _CLOZE),
        by_target={
            MultiLabel.key: (View(_E5, layers=6, updates=24), _CLOZE, _MPNET, View(_E5_BASE))
        },
        names=(View(_E5), View(_E5_BASE)),
    ),
    "fast": Preset(
        singles=(View(_E5, layers=4, updates=20),),
        pairs=(View("cross-encoder/nli-MiniLM2-L6-H768", layers=2, updates=12),),
        names=(View(_E5),),
    ),
    "paper": Preset(singles=(_BERT,), pairs=(_BERT,)),
}
_PARAPHRASE = "sentence-transformers/paraphrase-multilingual"
MULTILINGUAL_PRESETS = {
    "accurate": Preset(
        singles=(
            View(f"{_PARAPHRASE}-mpnet-base-v2", layers=3, updates=20),
            # These two keep the wording, which a model of paraphrases learns to ignore.
            View("FacebookAI/xlm-roberta-base", weight=0.5),
            View(_MULTILINGUAL_BERT.model, weight=0.5),
        ),
        pairs=(View("joeddav/xlm-roberta-large-xnli", layers=2, updates=12),),
        names=(View(f"{_PARAPHRASE}-mpnet-base-v2"),),
    ),
    "fast": Preset(
        singles=(View(f"{_PARAPHRASE}-MiniLM-L12-v2", layers=4, updates=20),),
        pairs=(View("cross-encoder/mmarco-mMiniLMv2-L12-H384-v1", layers=2, updates=12),),
        names=(View(f"{_PARAPHRASE}-MiniLM-L12-v2"),),
    ),
    "paper": Preset(singles=(_MULTILINGUAL_BERT,), pairs=(_MULTILINGUAL_BERT,)),
}


def table_for(foreign_share: float) -> dict[str, Preset]:
    return MULTILINGUAL_PRESETS if foreign_share >= languages.FOREIGN_SHARE else PRESETS


def choose_views(
    settings: Settings, train: Examples, unlabelled: Sequence[Text] = ()
) -> list[View]:
    """Returns the preset's views for the texts' languages.

    The user's encoder takes the place of the preset's, once for each way of reading.
    """
    names = dict.fromkeys(description(label, said) for label, said in settings.classes or ())
    examples = [text for text in train.texts if text not in names]
    by_names = not examples
    if by_names and not unlabelled:  # A single word says too little of its language.
        examples = [(" ".join(name for (name,) in names),)]
    share = max(map(languages.foreign_share, (examples, unlabelled)))
    is_foreign, preset = share >= languages.FOREIGN_SHARE, table_for(share)[settings.preset]
    if by_names and not preset.names:
        raise UsageError(f"The preset {settings.preset} needs examples. Choose another.")
    distinct: dict[tuple[str, bool], View] = {}
    singles = preset.by_target.get(train.target.key, preset.singles)
    for view in preset.names if by_names else preset.pairs if train.has_pairs else singles:
        view = dataclasses.replace(view, model=settings.encoder or view.model)
        if len(examples) >= max(MANY_ROWS, MANY_A_CLASS * len(train.target.classes)):
            view = dataclasses.replace(view, layers=DEEPER * view.layers, is_deep=True)
        distinct.setdefault((view.model, view.at_mask), view)
    found = f"About {max(share, 0.01):.0%} of the texts seem not" if share else "The texts seem"
    models = ", ".join(dict.fromkeys(model for model, _ in distinct))
    kind = "" if settings.encoder else "multilingual models: " if is_foreign else "English models: "
    _log.info("%s to be in English. They are read with %s%s.", found, kind, models)
    return list(distinct.values())

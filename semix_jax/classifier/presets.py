"""The presets, and every number that a fit uses. The same rules serve all data."""

import dataclasses
from typing import NamedTuple

from ml_collections import ConfigDict

from semix_jax.config import get_config
from semix_jax.data.labels import Label


@dataclasses.dataclass(frozen=True)
class View:
    """One encoder, and how it is read and fine-tuned. A preset adds up its views' scores.

    Attributes:
        model: a Hub name or a folder.
        layers: how many of its top layers are trained. With none, it stays frozen.
        updates: their number, unless one pass over the rows takes more.
        at_mask: read it at a mask in a template, and not by pooling.
        weight: of its scores, before its agreement with the labels adjusts that.
        two_stage: train it as an experiment does: every layer, from a random head.
        parts: of a text, each with a vector and a head. `passages` lists them.
    """

    model: str
    layers: int = 0
    updates: int = 0
    at_mask: bool = False
    weight: float = 1.0
    two_stage: bool = False
    parts: tuple[str, ...] = ("whole",)


class Preset(NamedTuple):
    singles: tuple[View, ...]
    pairs: tuple[View, ...]
    multi_label: tuple[View, ...] = ()  # Added to `singles` where a text has several labels.


_BERT = View(get_config().encoder, two_stage=True, parts=("first_window",))
_MULTILINGUAL_BERT = dataclasses.replace(_BERT, model="google-bert/bert-base-multilingual-cased")
_E5 = "intfloat/e5-small-v2"
_CLOZE = View("FacebookAI/roberta-base", at_mask=True, weight=0.7)

PRESETS = {
    "accurate": Preset(
        singles=(
            View(_E5, layers=6, updates=24),
            _CLOZE,
            View("sentence-transformers/all-mpnet-base-v2", weight=0.5),  # For many fine classes.
        ),
        pairs=(View("FacebookAI/roberta-large-mnli", layers=2, updates=12), _CLOZE),
        multi_label=(View("intfloat/e5-base-v2"),),
    ),
    "fast": Preset(
        singles=(View(_E5, layers=4, updates=20),),
        pairs=(View("cross-encoder/nli-MiniLM2-L6-H768", layers=2, updates=12),),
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
    ),
    "fast": Preset(
        singles=(View(f"{_PARAPHRASE}-MiniLM-L12-v2", layers=4, updates=20),),
        pairs=(View("cross-encoder/mmarco-mMiniLMv2-L12-H384-v1", layers=2, updates=12),),
    ),
    "paper": Preset(singles=(_MULTILINGUAL_BERT,), pairs=(_MULTILINGUAL_BERT,)),
}
DEFAULT_PRESET = "accurate"
FOREIGN_SHARE = 0.1  # From this share of texts in other languages, the second table is used.

MAX_TOKENS = 256  # In one window.
# From this share of texts that take several windows, their first and last sentences get heads
# too. Nothing is then fine-tuned, since a window says too little of its text's label.
LONG_SHARE = 0.25
SENTENCE_WEIGHT = 3.0  # Times its agreement to the fourth power, so that chance counts for little.

# Closed-form heads.
RIDGE = 1.0  # Added to the scatter of vectors whose mean squared length is 1.
MULTI_LABEL_RIDGES = (0.3, 1.0, 3.0)  # Left-out rows choose one.
RARE_CLASS_ROWS = 3  # The ridge shrinks the scores of a class of n rows by about n / (n + this).
LEAST_TRUST = 0.3  # Twenty rows measure a view's agreement with the labels only to about this.

# Fine-tuning of the top layers, with AdamW.
LEARNING_RATE, WEIGHT_DECAY, WARMUP, BATCH_SIZE = 1e-4, 1e-4, 0.1, 32
MIX_LAYER, MIX_CONCENTRATION = 8, 1.0  # The layer is counted in a stack of twelve.
START_LENGTH = 5.0  # Of each class's direction in the head that fine-tuning starts from.
NAMES_AT_START = 2.0  # The weight of the classes' names in that head.

# Cross-validation. A fold takes half the updates at twice the rate, and gets about as far.
FOLDS, FOLD_SPEEDUP = 3, 2
ENOUGH_HELD_OUT = 1000  # With so many rows held out, a further fold would tell little more.

ABSTAIN_RATE = 0.1
SUGGESTIONS = 20


class Settings(NamedTuple):
    """What the user asked of `fit`. `Classifier` describes the fields."""

    preset: str = DEFAULT_PRESET
    seed: int = 0
    encoder: str | None = None
    method: str | None = None
    class_names: list[str] | None = None
    columns: list[Label] | None = None  # If the labels came as a matrix, its classes in order.
    classes: list[tuple[Label, str]] | None = None  # Each with a description, which may be empty.
    class_mix: str | list[float] | list[tuple[Label, float]] | None = None
    headers: list[list[str]] | None = None  # Those over the text, and those over any second text.

    def config(self, view: View) -> ConfigDict:
        """Returns the experiment whose method trains the view."""
        config = get_config()
        config.update(encoder=view.model, method=self.method or config.method, precision="float32")
        if not view.two_stage:
            config.mix.update(layers=(MIX_LAYER,), concentration=MIX_CONCENTRATION)
        return config

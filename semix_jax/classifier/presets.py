"""The presets, and every number that a fit uses. The same rules serve all data."""

import dataclasses
from typing import NamedTuple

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
        pseudo_method: trains its layers again after self-training, with the pseudo-labelled texts.
        parts: of a text, each with a vector and a head. `passages` lists them.
    """

    model: str
    layers: int = 0
    updates: int = 0
    at_mask: bool = False
    weight: float = 1.0
    two_stage: bool = False
    pseudo_method: str | None = None
    parts: tuple[str, ...] = ("whole",)


class Preset(NamedTuple):
    singles: tuple[View, ...]
    pairs: tuple[View, ...]
    multi_label: tuple[View, ...] = ()  # In place of `singles`, where a text has several labels.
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
        multi_label=(View(_E5, layers=6, updates=24), _CLOZE, _MPNET, View(_E5_BASE)),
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
FOLD_TEXTS = 500  # Of the unlabelled texts, a fold reads so many.

# Calibration. The prior of the factor from scores of unit size to logits is log-normal.
USUAL_FACTOR, FACTOR_SPREAD = 1.15, 0.5
UNTESTED_FACTOR = 0.8  # On the training rows' scores, where there are no others to go by.
AGREED_FACTOR_SPREAD = 0.3  # Once the folds' agreement on unlabelled texts has informed it.
MOST_AGREEMENT = 0.96  # Folds that always agree still share some mistakes.
# The final fit has more rows than a fold, so its factor is 1 + this / (1 + n / that) times theirs.
FOLD_HANDICAP, HANDICAP_ROWS = 0.6, 100

# The class mix.
UNEVEN_LEVEL = 0.01  # Of the chi-squared test by which a file's counts are clearly uneven.
MIX_PRIOR_CLASSES = 12  # Among K classes, the expected mix counts as 1 + K / this rows a class.
MOST_MIX_PRIOR_ROWS = 100  # An uneven file's mix counts as half its rows, up to so many.
MIX_FACTOR, MIX_FACTOR_SPREAD = 1.5, 0.7  # The factor's prior, while the mix is estimated.
MIX_PRIOR_TEXTS = 10  # Texts of the expected mix that are added to the final count.
MIX_SMOOTHING = 30  # Texts added for each of the prior's rows, before the count moves any decision.
LEAST_OF_SHARE = 0.7  # An estimated mix leaves each class at least this much of its share.

# Self-training.
ENOUGH_LABELLED = 2000  # Beside so many rows, pseudo-labels would weigh too little to matter.
NOVEL_DEVIATIONS = 2.0  # A text so far above the held-out rows' novelty is on another subject.
USUAL_NOVEL_SHARE = 0.05  # So many pass that mark in any case, and are kept.
LEAST_TYPICAL_SHARE = 0.5  # If most texts are on other subjects, none is used.
ROUNDS, ALIGNED_ROUNDS = 4, 2  # In the first rounds, the pseudo-labels must follow the class mix.
ALIGNMENT_SHARPNESS = 8.0  # The size of the logits that are aligned, so that they are nearly hard.
PSEUDO_ROWS, MULTI_LABEL_PSEUDO_ROWS = 500, 100  # All pseudo-labels together weigh as many rows.
TUNED_TEXTS = 300  # Of the pseudo-labelled texts, a view's `pseudo_method` trains on so many.
TRUST_IN_SELF_TRAINING = 4.0  # The held-out loss that it must add before it is dropped altogether.

# The estimate of accuracy. Each of these is a number of rows.
WORTH_OF_CONFIDENCE = 300  # What the calibrated probabilities count for, beside the held-out hits.
WORTH_OF_RATES = 10  # What a class's rates of mistakes are known to, beyond its held-out rows.
MOST_PRECISE_ROWS = 300  # Folds differ from the final model, however many rows test them.
FOLD_SHORTFALL = 0.05  # A share: how far the final fit may pass the best that its folds could be.

# Distillation. The student is the encoder of `fast`.
FEWEST_TO_DISTIL, MOST_TO_DISTIL = 50, 20_000
ASIDE_SHARE, MOST_ASIDE = 0.1, 1000  # Of the texts. They calibrate the student, and test it.
FEW_LAYERS = 3  # A student of so many is tried before the whole encoder.
MOST_ACCURACY_LOST = 0.025  # A share of the teacher's: two points, if that is 80%.
STUDENT_RIDGES = (0.1, 1.0, 10.0, 100.0, 1000.0)  # Left-out texts choose one.
STUDENT_LAYERS, STUDENT_EPOCHS, STUDENT_RATE, STUDENT_METHOD = 4, 3, 2e-4, "none"
STUDENT_TEMPERATURE = 2.0  # Softer targets say more of the classes that the teacher rejects.
STUDENT_VOCABULARY = 32_000  # Pieces. Half as many cost two points on English sentiment.
STUDENT_ROWS = 200  # The texts whose vectors it keeps, to measure novelty.

ABSTAIN_RATE = 0.1
SUGGESTIONS = 20
SPARE_CLUSTERS = 100  # Beyond one a suggestion, there is one for each training row up to so many.
COVERAGE = 3  # A cluster of n texts and m training rows is worth n / (1 + this times m).


def table_for(foreign_share: float) -> dict[str, Preset]:
    return MULTILINGUAL_PRESETS if foreign_share >= FOREIGN_SHARE else PRESETS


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
    headers: list[list[str]] | None = None  # Over the text, any second text and any named label.

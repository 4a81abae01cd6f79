"""What each preset is made of. The same rules serve all data."""

import dataclasses

_SENTENCES = "intfloat/e5-small-v2"
_INFERENCE = "cross-encoder/nli-MiniLM2-L6-H768"
_MASKS = "FacebookAI/roberta-base"


@dataclasses.dataclass(frozen=True)
class View:
    """One encoder, and how it is read and tuned.

    Attributes:
        model: a Hub name or a folder.
        layers: how many of its top layers are trained.
        updates: their number, unless one pass over the rows takes more.
        at_mask: read it at a mask in a template, and not by pooling.
        weight: its say among the views, before the training rows adjust that.
    """

    model: str
    layers: int
    updates: int
    at_mask: bool = False
    weight: float = 1.0


@dataclasses.dataclass(frozen=True)
class Preset:
    """The views of single texts and of pairs. With none, the paper's recipe is followed."""

    singles: tuple[View, ...] = ()
    pairs: tuple[View, ...] = ()


_SINGLES = View(_SENTENCES, layers=6, updates=24)
_PAIRS = View(_INFERENCE, layers=3, updates=12)
_CLOZE = View(_MASKS, layers=4, updates=16, at_mask=True, weight=0.7)

PRESETS = {
    "accurate": Preset((_SINGLES, _CLOZE), (_PAIRS, _CLOZE)),
    "fast": Preset((_SINGLES,), (_PAIRS,)),
    "paper": Preset(),
}
DEFAULT_PRESET = "accurate"

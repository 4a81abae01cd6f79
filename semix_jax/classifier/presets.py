"""What each preset is made of. The same rules serve all data."""

import dataclasses


@dataclasses.dataclass(frozen=True)
class View:
    """One encoder, and how it is read and tuned.

    Attributes:
        model: a Hub name or a folder.
        layers: how many of its top layers are trained. With none, it stays frozen.
        updates: their number, unless one pass over the rows takes more.
        at_mask: read it at a mask in a template, and not by pooling.
        weight: its say among the views, before the training rows adjust that.
    """

    model: str
    layers: int = 0
    updates: int = 0
    at_mask: bool = False
    weight: float = 1.0


@dataclasses.dataclass(frozen=True)
class Preset:
    """The views of single texts and of pairs. With none, the paper's recipe is followed."""

    singles: tuple[View, ...] = ()
    pairs: tuple[View, ...] = ()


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
    ),
    "fast": Preset(
        singles=(View(_E5, layers=4, updates=20),),
        pairs=(View("cross-encoder/nli-MiniLM2-L6-H768", layers=2, updates=12),),
    ),
    "paper": Preset(),
}
DEFAULT_PRESET = "accurate"
ABSTAIN_RATE = 0.1
SUGGESTIONS = 20

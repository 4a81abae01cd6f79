"""What a preset says of each of its encoders."""

import dataclasses


@dataclasses.dataclass(frozen=True)
class View:
    """One encoder, and how it is read and fine-tuned. A preset adds up its views' scores.

    Attributes:
        model: a Hub name or a folder.
        layers: how many of its top layers are trained. With none, it stays frozen.
        updates: their number, unless one pass over the rows takes more.
        is_deep: train it as many rows deserve. `finetune.DeepLayers` says how.
        at_mask: read it at a mask in a template, and not by pooling.
        weight: of its scores, before its agreement with the labels adjusts that.
        two_stage: train it as an experiment does: every layer, from a random head.
        parts: of a text, each with a vector and a head. `windows` lists them.
    """

    model: str
    layers: int = 0
    updates: int = 0
    is_deep: bool = False
    at_mask: bool = False
    weight: float = 1.0
    two_stage: bool = False
    parts: tuple[str, ...] = ("whole",)

    def frozen(self) -> "View":
        return View(self.model, at_mask=self.at_mask, weight=self.weight)

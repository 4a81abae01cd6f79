"""What is known about a file before it is read."""

from collections.abc import Sequence
from typing import NamedTuple

from semix_jax.data.labels import Label


class Usual(NamedTuple):
    """The names that another file had. Unlike a flag, each counts only in a file that has it too.

    Attributes:
        sides: the headers over the text, and then that over any second text.
        label: as in `Hints`.
        sheet: likewise.
    """

    sides: Sequence[Sequence[str]] = ()
    label: str | None = None
    sheet: str | None = None

    @property
    def texts(self) -> list[str]:
        return [name for side in self.sides for name in side]


class Hints(NamedTuple):
    """Whatever is left unset is worked out from the file.

    Attributes:
        text: the header of the text column, or those of several to join.
        pair: the header of a pair's second text.
        label: the header of the label column, or several with commas between them.
        encoding: of a text file.
        flag: how the flags for the four fields above start, for messages.
        labelled: whether labels are wanted.
        sheet: the name of a workbook's sheet.
        label_separator: what stands between the labels in a cell, or "none".
        classes: those of the model that the file is read for.
        multi_label: whether that model gives several labels a text.
        random_labels: whether the user drew the labelled rows at random.
        usual: the names to try where no flag gives one.
    """

    text: str | tuple[str, ...] | None = None
    pair: str | None = None
    label: str | None = None
    encoding: str = "utf-8"
    flag: str = "--"
    labelled: bool = True
    sheet: str | None = None
    label_separator: str | None = None
    classes: tuple[Label, ...] = ()
    multi_label: bool | None = None
    random_labels: bool = False
    usual: Usual = Usual()

    @property
    def texts(self) -> tuple[str, ...]:
        return (self.text,) if self.text and isinstance(self.text, str) else tuple(self.text or ())

    @property
    def names(self) -> list[str]:
        """All the headers that the user has named."""
        return [name for name in (*self.texts, self.pair, self.label) if name]

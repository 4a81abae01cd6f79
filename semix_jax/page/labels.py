"""The person's classes and answers, and a step that changes them."""

import collections
import dataclasses
import enum
import functools
from collections.abc import Mapping
from typing import NamedTuple

from semix_jax.data.labels import Label, Labelling, label_key
from semix_jax.errors import UsageError

CANNOT_TELL = "cannot tell"  # Counted and exported as a label, but never learnt.


class Status(enum.StrEnum):
    LABELLED = "labelled"
    UNCLEAR = "cannot tell"
    SKIPPED = "skipped"
    WAITING = "waiting"  # Its class was split, so it is offered again.
    CLEARED = "cleared"


class Offered(enum.StrEnum):
    """How a text came to be answered."""

    SHEET = "sheet"
    SHEET_PICKED = "sheet, picked"  # The sheet had it, beside a model's answers.
    CHECK = "check"
    PICK = "pick"
    SPLIT = "split"
    GROUP = "group"
    SEARCH = "search"
    REVIEW = "review"


class Class(NamedTuple):
    name: Label
    in_sheet: tuple[str, ...] = ()  # The keys of the sheet's own labels that mean this class.


class Answer(NamedTuple):
    status: Status
    offered: Offered
    classes: tuple[int, ...] = ()  # While it waits, those that the split left alone.
    shown: tuple[int, ...] = ()  # The classes that were put first, by the model or by a split.
    in_sheet: str | None = None  # What the sheet said of the text when it was last read.

    @property
    def is_given(self) -> bool:
        return self.status in (Status.LABELLED, Status.UNCLEAR)

    @property
    def is_from_sheet(self) -> bool:
        return self.offered in (Offered.SHEET, Offered.SHEET_PICKED)


class Step(NamedTuple):
    """What one action changes. It is saved, and undone, as a whole."""

    action: str
    classes: Mapping[int, Class | None] = {}  # None deletes one.
    answers: Mapping[int, Answer] = {}
    several: bool | None = None
    can_undo: bool = True


@dataclasses.dataclass(frozen=True, eq=False)
class Labels:
    """It never changes, so other threads can work from it.

    Attributes:
        classes: by number, in the order in which they were made.
        answers: by `text_hash`, the latest last.
        several: whether a text may have any number of classes.
        next_class: a number that no class has had.
    """

    classes: Mapping[int, Class]
    answers: dict[int, Answer]
    several: bool
    next_class: int

    def after(self, step: Step) -> "Labels":
        classes = {n: own for n, own in {**self.classes, **step.classes}.items() if own}
        answers = dict(self.answers)
        for text, answer in step.answers.items():
            answers.pop(text, None)
            answers[text] = answer
        several = self.several if step.several is None else step.several
        return Labels(classes, answers, several, max([self.next_class - 1, *step.classes]) + 1)

    def is_given(self, text: int) -> bool:
        return text in self.answers and self.answers[text].is_given

    def labelling(self, text: int) -> Labelling | None:
        """Returns a text's label as a sheet would hold it."""
        if not self.is_given(text):
            return None
        answer = self.answers[text]
        names = [self.classes[number].name for number in answer.classes]
        names = [CANNOT_TELL] if answer.status == Status.UNCLEAR else names
        return tuple(names) if self.several else names[0]

    def name(self, number: int) -> Label:
        if number not in self.classes:
            raise UsageError("That class is gone, perhaps through another tab. Choose again.")
        return self.classes[number].name

    def named(self, name: Label) -> int | None:
        return self._by_name.get(label_key(name))

    def meant_by_sheet(self, label: Label) -> int | None:
        """Follows a label of the sheet through any renaming and merging."""
        return self._by_sheet_name.get(label_key(label))

    @functools.cached_property
    def sizes(self) -> collections.Counter[int]:
        labelled = (own for own in self.answers.values() if own.status is Status.LABELLED)
        return collections.Counter(number for own in labelled for number in own.classes)

    @functools.cached_property
    def by_status(self) -> dict[Status, list[int]]:
        texts: dict[Status, list[int]] = {status: [] for status in Status}
        for text, answer in self.answers.items():
            texts[answer.status].append(text)
        return texts

    @functools.cached_property
    def _by_name(self) -> dict[str, int]:
        return {label_key(own.name): number for number, own in self.classes.items()}

    @functools.cached_property
    def _by_sheet_name(self) -> dict[str, int]:
        return {key: number for number, own in self.classes.items() for key in own.in_sheet}

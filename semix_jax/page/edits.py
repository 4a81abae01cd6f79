"""What the person can do to their labels. Each function gives the step, and changes nothing."""

import textwrap
import unicodedata
from collections.abc import Sequence

from semix_jax.classifier.training_set import MAX_CLASSES
from semix_jax.data.labels import label_key, label_name
from semix_jax.data.tables.meaning.label_cells import as_list
from semix_jax.errors import UsageError
from semix_jax.page.labels import CANNOT_TELL, Answer, Class, Labels, Offered, Status, Step

LONGEST_NAME = 100


def answer(
    labels: Labels,
    texts: Sequence[int],
    status: Status,
    offered: Offered,
    classes: Sequence[int | str] = (),
    shown: Sequence[int] = (),
) -> Step:
    """Takes classes by number or by name. A name that is new makes a class."""
    if offered == Offered.CHECK and status not in (Status.LABELLED, Status.UNCLEAR):
        raise UsageError(f"A check cannot be skipped. Answer it, if need be with “{CANNOT_TELL}”.")
    numbers, new = _resolved(labels, classes if status == Status.LABELLED else ())
    if status == Status.LABELLED and len(numbers) != 1 and not labels.several:
        raise UsageError("Choose one class, or allow several labels a text under Classes.")
    given = Answer(status, offered, numbers, tuple(shown))
    if status == Status.SKIPPED:  # It must not wipe out what another tab has answered.
        texts = [text for text in texts if not labels.is_given(text)]
    answers = {
        text: given._replace(in_sheet=old.in_sheet) if (old := labels.answers.get(text)) else given
        for text in texts
    }
    names = ", ".join(label_name(new[n].name if n in new else labels.name(n)) for n in numbers)
    what = "1 text" if len(texts) == 1 else f"{len(texts):,} texts"
    action = {
        Status.LABELLED: f"{what} as {_quoted(names) if numbers else 'none of the classes'}",
        Status.UNCLEAR: f"{what} as “{CANNOT_TELL}”",
        Status.SKIPPED: f"{what} skipped",
        Status.CLEARED: f"{what} cleared",
    }
    return Step(action[status], new, answers)


def create(labels: Labels, name: str) -> Step:
    _check_unused(labels, name := _checked(name))
    return Step(f"{_quoted(name)} added", _resolved(labels, [name])[1])


def rename(labels: Labels, number: int, name: str) -> Step:
    old = labels.name(number)
    _check_unused(labels, name := _checked(name), number)
    renamed = labels.classes[number]._replace(name=name)
    return Step(f"{_quoted(old)} renamed to {_quoted(name)}", {number: renamed})


def merge(labels: Labels, number: int, into: int) -> Step:
    action = f"{_quoted(labels.name(number))} merged into {_quoted(labels.name(into))}"
    if number == into:
        raise UsageError("A class cannot be merged into itself. Choose another.")
    gone, kept = labels.classes[number], labels.classes[into]
    answers = {
        text: own._replace(classes=tuple({into if n == number else n: 0 for n in own.classes}))
        for text, own in _having(labels, number)
    }
    kept = kept._replace(in_sheet=(*kept.in_sheet, *gone.in_sheet))
    return Step(action, {number: None, into: kept}, answers)


def delete(labels: Labels, number: int) -> Step:
    """A text that is left with no class has no label, since nobody said that none applies."""
    answers = {}
    for text, own in _having(labels, number):
        rest = tuple(each for each in own.classes if each != number)
        is_emptied = own.status == Status.LABELLED and not rest
        answers[text] = own._replace(
            status=Status.CLEARED if is_emptied else own.status, classes=rest
        )
    return Step(f"{_quoted(labels.name(number))} deleted", {number: None}, answers)


def split(labels: Labels, number: int, names: Sequence[str]) -> Step:
    """Its texts lose the class, and wait to be offered again. A part may keep the old name."""
    old = labels.name(number)
    parts, new = _resolved(labels, names)
    if len(parts) < 2:
        raise UsageError("Name two or more different classes to split it into.")
    answers = {
        text: own._replace(
            status=Status.WAITING,
            classes=tuple(each for each in own.classes if each != number),
            shown=parts,
        )
        for text, own in _having(labels, number)
    }
    gone = {} if number in parts else {number: None}
    return Step(f"{_quoted(old)} split", {**new, **gone}, answers)


def leave_split(labels: Labels) -> Step:
    """Leaves the texts that still wait to the model."""
    answers = {
        text: labels.answers[text]._replace(status=Status.CLEARED, classes=(), shown=())
        for text in labels.by_status[Status.WAITING]
    }
    return Step(f"{len(answers):,} text(s) of a split left unlabelled", answers=answers)


def allow_several(labels: Labels, several: bool) -> Step:
    labelled = (labels.answers[text] for text in labels.by_status[Status.LABELLED])
    if not several and (odd := sum(len(own.classes) != 1 for own in labelled)):
        raise UsageError(
            f"{odd:,} text(s) have several labels or none. Give each one under Review first."
        )
    return Step("several labels a text" if several else "one label a text", several=several)


def _having(labels: Labels, number: int) -> list[tuple[int, Answer]]:
    return [(text, own) for text, own in labels.answers.items() if number in own.classes]


def _resolved(
    labels: Labels, classes: Sequence[int | str]
) -> tuple[tuple[int, ...], dict[int, Class]]:
    """Returns the classes' numbers, and those of the classes that are new."""
    numbers, new = [], dict[str, tuple[int, Class]]()
    for each in classes:
        if isinstance(each, int):
            labels.name(each)
            numbers.append(each)
        elif (number := labels.named(each)) is not None:
            numbers.append(number)
        else:
            made = labels.next_class + len(new), Class(_checked(each))
            numbers.append(new.setdefault(label_key(each), made)[0])
    if len(labels.classes) + len(new) > MAX_CLASSES:
        raise UsageError(f"The limit is {MAX_CLASSES:,} classes. Merge or delete some.")
    return tuple(dict.fromkeys(numbers)), dict(new.values())


def _checked(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise UsageError(f"Give the class a name of 1 to {LONGEST_NAME} characters.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise UsageError("That name has a character that cannot be shown. Type it again.")
    if label_key(name) == CANNOT_TELL:
        raise UsageError(f"“{CANNOT_TELL}” is an answer of its own. Choose another name.")
    if as_list(name) is not None:
        raise UsageError("In a sheet that name would be read as a list. Leave out the brackets.")
    return name


def _check_unused(labels: Labels, name: str, by: int | None = None) -> None:
    if labels.named(name) not in (None, by):
        raise UsageError(f"There is a class {_quoted(name)} already. Merge them, or rename it.")


def _quoted(name: object) -> str:
    return f"“{textwrap.shorten(str(name), 2 * LONGEST_NAME, placeholder='…')}”"

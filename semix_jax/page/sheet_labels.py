"""Labels on their way from the sheet to the page, and back to a copy of it."""

import dataclasses
import functools
import json

from semix_jax.classifier.training_set import MAX_CLASSES
from semix_jax.data.labels import Labelling, Row, find_classes, label_key, labels_of
from semix_jax.data.tables.cells import is_formula
from semix_jax.data.tables.meaning.own_columns import CORRECTIONS
from semix_jax.data.tables.sheets import Sheet, SheetRow
from semix_jax.errors import UsageError
from semix_jax.page.labels import CANNOT_TELL, Answer, Class, Labels, Offered, Status, Step
from semix_jax.page.source import Source


def taken_in(source: Source, labels: Labels) -> Step | None:
    """Takes the labels that the sheet has gained, changed or lost since it was last read."""
    rows, classes, answers = _labelled_rows(source), dict[int, Class](), {}

    @functools.cache
    def number_of(key: str) -> int:
        number = labels.meant_by_sheet(key) or labels.named(key) or labels.next_class + len(classes)
        own = classes.get(number) or labels.classes.get(number) or Class(spellings[key])
        classes[number] = own._replace(in_sheet=tuple(sorted({*own.in_sheet, key})))
        return number

    def answer_of(row: Row) -> Answer:
        keys = list(map(label_key, labels_of(row.label)))
        return Answer(
            Status.UNCLEAR if keys == [CANNOT_TELL] else Status.LABELLED,
            Offered.SHEET_PICKED if row.is_picked else Offered.SHEET,
            tuple(dict.fromkeys(number_of(key) for key in keys if key != CANNOT_TELL)),
            in_sheet=_spelt(row.label),
        )

    spellings = {label_key(name): name for name in find_classes(source.sheet.labels.values())}
    for text, own in rows.items():
        old = labels.answers.get(text)
        # Of a text's conflicting rows one stands, and sorting the sheet must not change which.
        if not (old and any(old.in_sheet == _spelt(row.label) for row in own)):
            answers[text], *_ = map(answer_of, own)
    for text, old in labels.answers.items():
        if old.in_sheet and text in source.first and text not in rows:
            kept = Answer(Status.CLEARED, old.offered) if old.is_from_sheet else old
            answers[text] = kept._replace(in_sheet=None)
    if not answers:
        return None

    several = any(a.status == Status.LABELLED and len(a.classes) != 1 for a in answers.values())
    step = Step("labels read from the sheet", classes, answers, several or None, can_undo=False)
    # A class goes with the last of its labels, as when another column is chosen for them.
    used = {number for own in labels.after(step).answers.values() for number in own.classes}
    gone = dict.fromkeys(labels.sizes.keys() - used - classes.keys())
    if len({*labels.classes, *classes}) - len(gone) > MAX_CLASSES:
        raise UsageError(
            f"The labels have more than {MAX_CLASSES:,} classes. Check which column holds them."
        )
    return step._replace(classes=classes | gone)


def of_rows(source: Source, labels: Labels) -> list[Labelling | None]:
    """Returns each row's label. Where the sheet labels a text in two ways, both stand."""

    def renamed(label: Labelling) -> Labelling:
        numbers = {name: labels.meant_by_sheet(name) for name in labels_of(label)}
        names = tuple({labels.name(n) if n else name: 0 for name, n in numbers.items()})
        return names if labels.several or len(names) != 1 else names[0]

    def label(row: SheetRow, text: int) -> Labelling | None:
        if row.label is None:
            return labels.labelling(text)
        answer = labels.answers.get(text)
        is_untouched = answer and answer.is_given and answer.is_from_sheet
        if not answer or (is_untouched and answer.in_sheet != _spelt(row.label)):
            return renamed(row.label)
        return labels.labelling(text)

    return list(map(label, source.rows, source.hashes))


def given_back(source: Source, labels: Labels) -> tuple[Sheet, dict[int, Labelling | None]]:
    """Returns the sheet and the changed labels, as `write_predictions` takes them.

    Labels go in the person's own column, if that is one column of plain values.
    """
    sheet, columns = source.sheet, source.sheet.label_columns
    has_formula = any(is_formula(row.cells[index]) for row in source.rows for index in columns)
    pairs = list(zip(source.rows, of_rows(source, labels), strict=True))
    if len(columns) > 1 or has_formula or sheet.verdict_column is not None:
        hints = sheet.hints._replace(label=CORRECTIONS)
        sheet = dataclasses.replace(sheet, label_columns=[], verdict_column=None, hints=hints)
        return sheet, {row.number: label for row, label in pairs}
    return sheet, {row.number: new for row, new in pairs if _listed(new) != _listed(row.label)}


def _labelled_rows(source: Source) -> dict[int, list[Row]]:
    rows: dict[int, list[Row]] = {}
    for row, text in zip(source.rows, source.hashes, strict=True):
        if row.label is not None and text in source.first:
            rows.setdefault(text, []).append(Row(row.number, row.text, row.label, row.is_picked))
    return rows


def _listed(label: Labelling | None) -> tuple[object, ...] | None:
    return None if label is None else labels_of(label)


def _spelt(label: Labelling) -> str:
    return json.dumps(sorted(map(label_key, labels_of(label))), ensure_ascii=False)

"""Labels on their way from the sheet to the page, and back to a copy of it."""

import dataclasses
import json

from semix_jax.classifier.training_set import MAX_CLASSES
from semix_jax.data.labels import Labelling, label_key, labels_of
from semix_jax.data.tables.cells import is_formula
from semix_jax.data.tables.meaning.own_columns import CORRECTIONS
from semix_jax.data.tables.sheets import Sheet, SheetRow
from semix_jax.errors import UsageError
from semix_jax.page.labels import CANNOT_TELL, Answer, Class, Labels, Offered, Status, Step
from semix_jax.page.source import Source


def taken_in(source: Source, labels: Labels) -> Step | None:
    """Takes the labels that the sheet has gained, changed or lost since it was last read."""
    rows: dict[int, SheetRow] = {}
    for row, text in zip(source.rows, source.hashes, strict=True):
        if row.label is not None and text in source.first:
            old = labels.answers.get(text)
            # Of a text's conflicting rows one stands, and sorting must not change which.
            if text not in rows or (old and old.in_sheet == _spelt(row.label)):
                rows[text] = row

    classes, numbers, answers = dict[int, Class](), dict[str, int](), dict[int, Answer]()
    for text, row in rows.items():
        assert row.label is not None
        old, spelt = labels.answers.get(text), _spelt(row.label)
        if old and old.in_sheet == spelt:
            continue
        names = {label_key(name): name for name in labels_of(row.label)}
        is_unclear = names.pop(CANNOT_TELL, None) is not None and not names
        for key, name in names.items():
            if key not in numbers:
                number = labels.meant_by_sheet(name) or labels.named(name)
                numbers[key] = number = number or labels.next_class + len(classes)
                own = classes.get(number) or labels.classes.get(number) or Class(name)
                classes[number] = own._replace(in_sheet=tuple({*own.in_sheet, key}))
        answers[text] = Answer(
            Status.UNCLEAR if is_unclear else Status.LABELLED,
            Offered.SHEET_PICKED if row.is_picked else Offered.SHEET,
            tuple(dict.fromkeys(numbers[key] for key in names)),
            in_sheet=spelt,
        )
    if len({*labels.classes, *classes}) > MAX_CLASSES:
        raise UsageError(
            f"The labels have more than {MAX_CLASSES:,} classes. Check which column holds them."
        )
    for text, old in labels.answers.items():
        if old.in_sheet and text in source.first and text not in rows:
            kept = Answer(Status.CLEARED, old.offered) if old.is_from_sheet else old
            answers[text] = kept._replace(in_sheet=None)
    several = any(
        own.status == Status.LABELLED and len(own.classes) != 1 for own in answers.values()
    )
    step = Step("labels read from the sheet", classes, answers, several or None, can_undo=False)
    return step if answers else None


def of_rows(source: Source, labels: Labels) -> list[Labelling | None]:
    """Returns each row's label. Where the sheet labels a text in two ways, both stand."""

    def label(row: SheetRow, text: int) -> Labelling | None:
        if text not in source.first:
            return row.label
        if row.label is not None and labels.is_given(text):
            answer = labels.answers[text]
            if answer.is_from_sheet and answer.in_sheet != _spelt(row.label):
                own = [(name, labels.meant_by_sheet(name)) for name in labels_of(row.label)]
                names = tuple(labels.name(number) if number else name for name, number in own)
                return names if labels.several or len(names) != 1 else names[0]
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


def _listed(label: Labelling | None) -> tuple[object, ...] | None:
    return None if label is None else labels_of(label)


def _spelt(label: Labelling) -> str:
    return json.dumps(sorted(map(label_key, labels_of(label))), ensure_ascii=False)

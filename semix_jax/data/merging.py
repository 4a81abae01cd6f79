"""The labelled rows of several files, as one list."""

import collections
from collections.abc import Sequence

from semix_jax.data.labels import Row, Text, label_key, labels_of, text_key


def later_wins(earlier: Sequence[Row], later: Sequence[Row]) -> tuple[list[Row], int]:
    """Puts the later rows in place of those with their texts. Also counts the texts that changed.

    A check in either file is a check. Whether another row is picked, the earlier file knows best.
    """
    before, after = _labels_by_text(earlier), _labels_by_text(later)
    changed = {text for text in after if before.get(text, after[text]) != after[text]}
    picked = {text_key(row.text) for row in earlier if row.is_picked}
    unaided = {text_key(row.text) for row in earlier if not (row.is_picked or row.is_check)}
    checks = collections.Counter(text_key(row.text) for row in earlier if row.is_check)
    checks.subtract(text_key(row.text) for row in later if row.is_check)
    rows = [row for row in earlier if text_key(row.text) not in after]
    for row in later:
        text = text_key(row.text)
        # A text that repeats in a file was drawn only as often as it was a check.
        if is_check := row.is_check or checks[text] > 0:
            checks[text] -= not row.is_check
        is_picked = text in picked or (row.is_picked and text not in unaided)
        rows.append(row._replace(is_picked=is_picked and not is_check, is_check=is_check))
    if any(isinstance(row.label, tuple) for row in (*earlier[:1], *later[:1])):
        rows = [row._replace(label=labels_of(row.label)) for row in rows]
    return rows, len(changed)


def _labels_by_text(rows: Sequence[Row]) -> dict[Text, set[str]]:
    labels: dict[Text, set[str]] = {}
    for row in rows:
        labels.setdefault(text_key(row.text), set()).update(map(label_key, labels_of(row.label)))
    return labels

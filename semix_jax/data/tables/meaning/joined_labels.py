"""Tells a cell of several labels, such as `room, location`, from a name such as `Arts, Crafts`.

A character separates labels if some cell is made of labels that also occur alone, joined by it.
Any cell that has a known label among its parts is then split there. Names often hold slashes and
spaces, so those need more.
"""

import collections
import itertools
import re
from collections.abc import Collection, Iterable

from semix_jax.data.labels import Label, label_key
from semix_jax.errors import UsageError

_SELDOM_IN_NAMES = ",;|#\n"
_SEPARATORS = _SELDOM_IN_NAMES + "/+"
_MOST_PARTS_IN_A_NAME, _MOST_COMPARED = 4, 10


def split(cells: Collection[str], names: Iterable[Label]) -> tuple[dict[str, list[str]], list[str]]:
    """Returns the labels of each cell, and any warning. `names` are known to be single labels."""
    whole = set(map(label_key, names))
    # Some forms end each label with the separator, the last one too.
    bare = {cell: cell.rstrip(",;| ") or cell for cell in cells if label_key(cell) not in whole}
    alone = whole | set(map(label_key, bare.values()))
    separators = "".join(
        separator
        for separator in _SEPARATORS
        if any(_is_joined(cell, separator, alone) for cell in bare.values())
        and not (separator == "/" and _are_paths(bare.values(), alone))
    )
    if not separators and _are_spaced(bare.values(), alone):
        separators = " "
    parts = _split_all(bare.values(), separators, whole) if separators else {}
    labels = {cell: parts.get(bare[cell], [cell]) for cell in bare}
    found = {label_key(label): label for own in labels.values() for label in own}
    return labels, _doubts([found[key] for key in found if key not in whole], separators)


def _is_joined(cell: str, separator: str, alone: set[str]) -> bool:
    parts = _parts(cell, separator, alone) if separator in cell else []
    return len(parts) > 1 and alone.issuperset(map(label_key, parts))


def _are_paths(cells: Iterable[str], alone: set[str]) -> bool:
    """In `Billing/Refund` the order never varies, and most last parts never occur alone."""
    paths = [keys for cell in cells if len(keys := _keys(cell, "/")) > 1]
    lasts = {path[-1] for path in paths}
    return not _order_varies(paths) and 2 * len(lasts & alone) < len(lasts)


def _are_spaced(cells: Iterable[str], alone: set[str]) -> bool:
    """Recognises tags such as `late_order refund`, and refuses names that may be such tags."""
    joined = [keys for cell in cells if len(keys := _keys(cell, None)) > 1 and alone >= {*keys}]
    if _order_varies(joined) or any(all("_" in key for key in keys) for keys in joined):
        return True
    if len(joined) > 1:
        raise UsageError(_doubt(" ".join(joined[0]), " "))
    return False


def _keys(cell: str, separator: str | None) -> list[str]:
    return list(map(label_key, cell.split(separator)))


def _order_varies(lists: Iterable[list[str]]) -> bool:
    pairs = {pair for keys in lists for pair in itertools.combinations(keys[:_MOST_COMPARED], 2)}
    return any(first != second and (second, first) in pairs for first, second in pairs)


def _split_all(cells: Iterable[str], separators: str, whole: set[str]) -> dict[str, list[str]]:
    cells = sorted(cells, key=lambda cell: sum(map(cell.count, separators)))
    labels, certain, size = {}, set(whole), -1
    while size < (size := len(certain)):  # A pass learns labels that occur only beside others.
        known = set(certain)
        for cell in cells:
            parts = list(filter(None, _parts(cell, separators, known)))
            is_split = len(parts) > 1 and not known.isdisjoint(map(label_key, parts))
            labels[cell] = parts = parts if is_split else [cell]
            known.update(map(label_key, parts))
            certain.update(label_key(part) for part in parts if set(separators).isdisjoint(part))
    return labels


def _parts(cell: str, separators: str, known: set[str]) -> list[str]:
    """Cuts a cell at the separators, but keeps together a known label that contains one."""
    pieces = re.split(f"([{re.escape(separators)}])", cell)  # Separators have odd indices.
    parts, start = [], 0
    while start < len(pieces):
        last = min(start + 2 * _MOST_PARTS_IN_A_NAME - 1, len(pieces) - (2 if start == 0 else 0))
        ends = (e for e in range(last, start, -2) if label_key("".join(pieces[start:e])) in known)
        end = next(ends, start + 1)
        parts.append("".join(pieces[start:end]).strip())
        start = end + 1
    return parts


def _doubts(classes: list[str], proven: str) -> list[str]:
    """Warns of a class that may be several labels, and refuses one that most likely is."""
    warnings = []
    for separator in _SELDOM_IN_NAMES:
        parts = {name: [*filter(None, map(label_key, name.split(separator)))] for name in classes}
        uses = collections.Counter(part for own in parts.values() for part in set(own))
        joined = {name: own for name, own in parts.items() if len(own) > 1}
        firsts = {own[0] for own in joined.values()}
        for name, own in joined.items():
            doubt = _doubt(name, separator)
            if any(uses[part] > 1 and part in firsts for part in own[1:]):  # `a, b` and `b, c`.
                raise UsageError(doubt)
            if separator in proven or any(uses[part] > 1 for part in own):
                warnings.append(f"Warning: {doubt}")
    return warnings[:1]


def _doubt(name: str, separator: str) -> str:
    return (
        f"the class {name[:60]!r} may be several labels. --label_separator={separator!r} splits "
        "every cell, and --label_separator=none splits none."
    )

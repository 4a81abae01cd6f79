"""The headers of several rows that Qualtrics and SurveyMonkey write."""

import itertools
from collections.abc import Sequence

from semix_jax.data.tables.layout.header import Cells, header_key, is_blank

_QUALTRICS = {"startdate", "enddate", "recordeddate", "responseid", "userlanguage", "ipaddress"}
_MONKEY_IDS = {"respondentid", "collectorid"}
_MOST_TITLES = 10


def header_rows(top: Sequence[Cells]) -> range:
    """Returns the indices of the rows that make up a survey's header. Other files have none."""
    filled = [index for index, cells in enumerate(top) if not all(map(is_blank, cells))]
    for at, index in enumerate(filled[:_MOST_TITLES]):
        if at and any(_squeezed(cell).startswith('{"importid"') for cell in top[index]):
            return range(filled[max(at - 2, 0)], index + 1)
    for first, second in itertools.pairwise(filled[:_MOST_TITLES]):
        pairs = list(zip(map(_squeezed, top[first]), map(_squeezed, top[second]), strict=False))
        if any(
            (name in _QUALTRICS and below == name)  # Its workbooks have no row of ids.
            or (name in _MONKEY_IDS and not below)
            or below == "open-endedresponse"
            for name, below in pairs
        ):
            return range(first, second + 1)
    return range(0)


def joined(rows: Sequence[Cells]) -> Cells:
    """Names each column by the first row that has a name for it."""
    columns = itertools.zip_longest(*rows, fillvalue="")
    return [next((cell for cell in cells if not is_blank(cell)), "") for cells in columns]


def _squeezed(cell: str) -> str:
    return "".join(header_key(cell).split())

"""Writes tables as Markdown and LaTeX, escaping names and settings so that they stay text."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # Or \\ reads them as its options.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "\N{GREEK SMALL LETTER ALPHA}": r"$\alpha$",
    "λ": r"$\lambda$",
    "\n": " ",
}


class ReportTable(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    legend: str = ""  # In each LaTeX caption. The Markdown page states it once for all tables.

    def markdown(self) -> str:
        header, *rows = (map(markdown, row) for row in [self.header, *self.rows])
        rule = ["---", *["--:"] * (len(self.header) - 1)]
        lines = [f"| {' | '.join(row)} |" for row in [header, rule, *rows]]
        return "\n".join([*lines, "", markdown(self.note)]).rstrip() + "\n"

    def latex(self) -> str:
        """Returns a `table` environment, which needs the booktabs package."""
        header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in [self.header, *self.rows])
        caption = _latex(f"{self.legend} {self.note}".strip())
        lines = [
            r"\begin{table}",
            rf"\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}",
            rf"\caption{{{caption}}}",
            r"\end{table}",
        ]
        return "\n".join([*lines, ""])


def markdown(text: str) -> str:
    """Escapes markup. Underscores inside a word, and brackets that open no link, need no escape."""
    return re.sub(r"[\\`*<|&$~]|\b_|_\b|(?<=\])\(", r"\\\g<0>", " ".join(text.split()))


def count_range(counts: Iterable[int]) -> str:
    low, *_, high = sorted([*counts] * 2)
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"


def _latex(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))

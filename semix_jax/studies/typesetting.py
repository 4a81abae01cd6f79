"""Tables as Markdown and LaTeX, in which names and settings stay text."""

import re
from typing import NamedTuple

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # A row's end would read them.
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


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    note: str

    def markdown(self) -> str:
        header, *rows = (map(markdown, row) for row in [self.header, *self.rows])
        rule = ["---", *["--:"] * (len(self.header) - 1)]
        lines = [f"| {' | '.join(row)} |" for row in [header, rule, *rows]]
        return "\n".join([*lines, "", markdown(self.note), ""])

    def latex(self) -> str:
        """Needs the booktabs package."""
        header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in [self.header, *self.rows])
        lines = [
            r"\begin{table}",
            rf"\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}",
            rf"\caption{{{_latex(self.note)}}}",
            r"\end{table}",
        ]
        return "\n".join([*lines, ""])


def markdown(text: str) -> str:
    """An underscore inside a word, or a bracket that opens no link, is text already."""
    return re.sub(r"[\\`*<|&$~]|\b_|_\b|(?<=\])\(", r"\\\g<0>", " ".join(text.split()))


def _latex(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))

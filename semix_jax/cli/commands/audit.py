"""`semix audit`."""

import argparse
import json
from typing import Any

from semix_jax.classifier.model.settings import Settings
from semix_jax.cli import process, reading
from semix_jax.data.labels import label_name, printable

_LABEL_WIDTH, _TEXT_WIDTH = 32, 100


def run(arguments: argparse.Namespace) -> None:
    rows = reading.labelled(arguments.file, reading.hints(arguments)).rows
    process.prepare()
    from semix_jax.classifier import audit  # It starts JAX.

    findings = audit.audit(rows, Settings(arguments.preset, encoder=arguments.encoder))
    print(json.dumps(findings, ensure_ascii=False) if arguments.json else _render(findings))


def _render(findings: list[dict[str, Any]]) -> str:
    lines = [["row", "difficulty", "label", "suggested", "text"]]
    for found in findings:
        labels = (_names(found[key]) for key in ("label", "labels", "suggested") if key in found)
        text = " | ".join(found[key] for key in ("text", "text_pair") if key in found)
        difficulty = f"{found['difficulty']:.2f}"
        lines.append([str(found["row"]), difficulty, *labels, _cell(text, _TEXT_WIDTH)])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def _names(answer: Any) -> str:
    labels = answer if isinstance(answer, list) else [answer]
    return _cell(", ".join(map(label_name, labels)) or "(none)", _LABEL_WIDTH)


def _cell(text: str, width: int) -> str:
    return printable(text[:width]) + "…" * (len(text) > width)

"""`semix inspect`."""

import argparse
import json
from typing import Any

from semix_jax.cli import reading
from semix_jax.data import tables
from semix_jax.data.examples import label_name
from semix_jax.data.survey import Survey


def run(arguments: argparse.Namespace) -> None:
    headers, rows = tables.read(arguments.file, reading.hints(arguments))
    survey = Survey.of(rows)
    roles = [*("text", "text_pair")[: len(headers) - 1], "label"]
    report = {
        "columns": dict(zip(roles, headers, strict=True)),
        "classes": survey.classes,
        "counts": dict(zip(map(label_name, survey.classes), survey.counts, strict=True)),
        "repeats": len(survey.repeats),
        "conflicts": len(survey.conflicts),
        "warnings": survey.warnings(),
        "rows": [
            dict(zip(roles, (*row.text, survey.classes[label]), strict=True))
            for row, label in zip(rows, survey.examples.labels, strict=True)
        ],
    }
    print(json.dumps(report, ensure_ascii=False) if arguments.json else _render(report))


def _render(report: dict[str, Any]) -> str:
    rows, counts = report["rows"], report["counts"]
    lines = [f"{len(rows):,} rows, {len(counts):,} classes, {report['repeats']:,} repeats", ""]
    for role, header in report["columns"].items():
        lines.append(f"{role:<10}column {header!r}, as in {str(rows[0][role])[:60]!r}")
    lines += ["", *(f"{count:>8,}  {name}" for name, count in counts.items())]
    return "\n".join([*lines, "", *report["warnings"]]).rstrip()

"""`semix inspect`."""

import argparse
import json
from typing import Any

from semix_jax.cli import reading
from semix_jax.data import tables
from semix_jax.data.labels import class_finder, label_name, printable, text_fields
from semix_jax.data.survey import Survey


def run(arguments: argparse.Namespace) -> None:
    headers, rows = tables.read(arguments.file, reading.hints(arguments))
    survey = Survey.of(rows)
    find = class_finder(survey.classes)
    report = {
        "columns": {**text_fields(headers[:-1]), "label": headers[-1]},
        "classes": survey.classes,
        "counts": dict(zip(map(label_name, survey.classes), survey.counts, strict=True)),
        "repeats": len(survey.repeats),
        "conflicts": len(survey.conflicts),
        "warnings": survey.warnings(),
        "rows": [
            {**text_fields(row.text), "label": survey.classes[find(row.label)]} for row in rows
        ],
    }
    print(json.dumps(report, ensure_ascii=False) if arguments.json else _render(report))


def _render(report: dict[str, Any]) -> str:
    rows, counts = report["rows"], report["counts"]
    lines = [f"{len(rows):,} rows, {len(counts):,} classes, {report['repeats']:,} repeats", ""]
    for role, header in report["columns"].items():
        lines.append(f"{role:<10}column {header!r}, as in {str(rows[0][role])[:60]!r}")
    lines += ["", *(f"{count:>8,}  {printable(name)}" for name, count in counts.items())]
    return "\n".join([*lines, "", *report["warnings"]]).rstrip()

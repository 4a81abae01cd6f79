"""`semix inspect`: show what is read from a file."""

import argparse
import json
from typing import Any

from semix_jax.cli import reading
from semix_jax.data import tables
from semix_jax.data.labels import Row, label_key, label_name, labels_of, printable, text_fields
from semix_jax.data.survey import Survey


def run(arguments: argparse.Namespace) -> None:
    found = tables.read(arguments.file, hints := reading.hints(arguments), is_required=False)
    reading.print_notes(found, hints)
    survey = Survey.of(found.rows)
    indices = {label_key(label): index for index, label in enumerate(survey.classes)}

    def fields(row: Row) -> dict[str, Any]:
        own = sorted(indices[label_key(label)] for label in labels_of(row.label))
        labels = [survey.classes[index] for index in own]
        return {"labels": labels} if survey.is_multi_label else {"label": labels[0]}

    report = {
        "columns": {**text_fields(found.columns[:-1]), "label": found.columns[-1] or None},
        "left_out": found.left_out,
        "classes": survey.classes,
        "counts": dict(zip(map(label_name, survey.classes), survey.counts, strict=True)),
        "unlabelled": len(found.unlabelled),
        "repeats": len(survey.repeats),
        "conflicts": len(survey.conflicts),
        "warnings": survey.warnings(),
        "rows": [text_fields(row.text) | fields(row) for row in found.rows],
    }
    if arguments.json:
        print(json.dumps(report, ensure_ascii=False))
    else:
        print(_render(report) if found.rows else _render_unlabelled(found))


def _render(report: dict[str, Any]) -> str:
    rows, counts = report["rows"], report["counts"]
    lines = [f"{len(rows):,} rows, {len(counts):,} classes, {report['repeats']:,} repeats", ""]
    for (role, header), first in zip(report["columns"].items(), rows[0].values(), strict=True):
        lines.append(f"{role:<10}column {header!r}, as in {str(first)[:60]!r}")
    lines += ["", *(f"{count:>8,}  {printable(name)}" for name, count in counts.items())]
    return "\n".join([*lines, "", *report["warnings"]]).rstrip()


def _render_unlabelled(found: tables.Labelled) -> str:
    lines = [f"{len(found.unlabelled):,} texts, none with a label", ""]
    firsts = next(iter(found.unlabelled), ("", ""))
    for (role, header), first in zip(text_fields(found.columns[:-1]).items(), firsts, strict=False):
        lines.append(f"{role:<10}column {header!r}, as in {first[:60]!r}")
    label = f"column {found.columns[-1]!r}" if found.columns[-1] else "no column"
    advice = "Label some rows, name their column with --label_column, or give `fit` --classes."
    return "\n".join([*lines, f"{'label':<10}{label}", "", advice])

"""What `semix count` found, as plain text, as a table, or as a page with a chart."""

import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from etils import epy

from semix_jax.data.labels import label_name, printable
from semix_jax.data.tables.writing import writer
from semix_jax.errors import UsageError
from semix_jax.runtime import atomic

with epy.lazy_imports():
    from semix_jax.results import page

HOW_TO_CHECK = (
    "For error bars, label 50 rows or more from the top of check_order, which `semix predict "
    "--out` adds, and run `semix count`."
)
COLUMNS = "group", "label", "rows", "predicted", "estimate", "low", "high", "share"
_PAGES, _NAME_WIDTH = (".html", ".htm"), 40


def check_format(path: Path) -> None:
    if path.suffix.lower() not in (*_PAGES, ".csv", ".xlsx", ".jsonl"):
        raise UsageError(f"{path} names no format. End it with .html, .xlsx, .csv or .jsonl.")


def write(path: Path, found: Mapping[str, Any], title: str, by: str | None) -> None:
    if path.suffix.lower() not in _PAGES:
        rows = [entry | {"group": _group(entry["group"])} for entry in found["counts"]]
        writer.write(path, COLUMNS, ([row[name] for name in COLUMNS] for row in rows))
        return
    entries = [entry | {"name": label_name(entry["label"])} for entry in found["counts"]]
    whole = sorted((e for e in entries if e["group"] is None), key=lambda e: -e["estimate"])
    by_class: dict[str, list[dict[str, Any]]] = {entry["name"]: [] for entry in whole}
    for entry in entries[len(whole) :]:
        by_class[entry["name"]].append(entry | {"name": _group(entry["group"])})
    fields = {"title": title, "by": by, "whole": whole, "by_class": by_class}
    html = page.template("counts.html").render(fields, found=found, summary=summary(found))
    atomic.write_text(path, [html])


def render(found: Mapping[str, Any]) -> str:
    header = ["class", "predicted", "count", "share", *["90% interval"] * bool(found["checked"])]
    lines, parts = summary(found), itertools.groupby(found["counts"], lambda e: repr(e["group"]))
    for _, entries in parts:
        own = sorted(entries, key=lambda entry: -entry["estimate"])
        lines += ["", f"{printable(_group(own[0]['group']))}: {own[0]['rows']:,} rows"]
        lines += aligned([header, *(_cells(entry)[: len(header)] for entry in own)])
    return "\n".join(lines)


def summary(found: Mapping[str, Any]) -> list[str]:
    lines = [f"Of {found['rows']:,} rows, {found['labelled']:,} have your label."]
    if not found["checked"]:
        return [f"{lines[0]} None is a random check, so these are plain counts.", HOW_TO_CHECK]
    lines[0] += f" {found['checked']:,} are random checks."
    share = "{estimate:.0%} (90% interval {low:.0%} to {high:.0%})".format(**found["accuracy"])
    lines.append(f"The model's accuracy on this sheet is {share}.")
    if found["checks_to_halve"] and found["labelled"] < found["rows"]:
        lines.append(f"About {found['checks_to_halve']:,} more checks would halve the intervals.")
    return lines


def aligned(rows: list[list[str]]) -> list[str]:
    """Sets names to the left, and figures to the right."""
    rows = [[printable(name)[:_NAME_WIDTH], *figures] for name, *figures in rows]
    first, *widths = (max(map(len, cells)) for cells in zip(*rows, strict=True))
    return ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows]


def _cells(entry: Mapping[str, Any]) -> list[str]:
    figures = [f"{entry['predicted']:,}", f"{entry['estimate']:,.0f}", f"{entry['share']:.1%}"]
    bounds = "" if entry["low"] is None else f"{entry['low']:,} to {entry['high']:,}"
    return [label_name(entry["label"]), *figures, bounds]


def _group(name: Any) -> str:
    return "(all)" if name is None else label_name(name) or "(blank)"

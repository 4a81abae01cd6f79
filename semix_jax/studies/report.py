"""Makes the report of some sweeps: one Markdown page, with LaTeX tables and PNG figures."""

import io
import re
from collections.abc import Sequence

import matplotlib

from semix_jax.studies import claims, figures, tables, typesetting
from semix_jax.studies.lines import Line
from semix_jax.studies.study import Study
from semix_jax.studies.typesetting import ReportTable

PAGE = "results.md"


def files(lines: Sequence[Line]) -> dict[str, bytes]:
    """Returns the contents of each file of the report, by file name."""
    by_sweep: dict[str, list[Line]] = {}
    for line in lines:
        by_sweep.setdefault(line["sweep"], []).append(line)
    studies = [Study.of(name, own) for name, own in by_sweep.items()]
    page, made = ["# Results\n"], {}

    def add(name: str, table: ReportTable | None) -> None:
        if table:
            page.append(table.markdown())
            made[f"{_file_name(name)}.tex"] = table.latex().encode()

    add("claims", claims.table(studies))
    page.append(f"## Legend\n\n{tables.SCORES_LEGEND} {tables.DIFFERENCES_LEGEND}\n")
    for study in studies:
        page.append(f"## {typesetting.markdown(study.name)}\n")
        for each in filter(None, (study, study.transferred())):
            add(f"{each.name}_scores", tables.of_scores(each))
            add(f"{each.name}_differences", tables.of_differences(each))
        with matplotlib.rc_context({"text.parse_math": False}):  # A setting may hold a $.
            for kind, figure in figures.of(study):
                name = f"{_file_name(f'{study.name}_{kind}')}.png"
                figure.savefig(image := io.BytesIO(), format="png", dpi=130)
                made[name] = image.getvalue()
                page.append(f"![{name}]({name})\n")
    return made | {PAGE: "\n".join(page).encode()}


def _file_name(name: str) -> str:
    return re.sub(r"[^\w-]", "_", name)

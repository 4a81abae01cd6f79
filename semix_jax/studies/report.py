"""Makes the report of some sweeps: one Markdown page, with LaTeX tables and figures."""

import re
from collections.abc import Sequence

from matplotlib.figure import Figure

from semix_jax.studies import claims, figures, protocol, tables, typesetting
from semix_jax.studies.lines import Line
from semix_jax.studies.study import Study
from semix_jax.studies.typesetting import ReportTable

PAGE = "results.md"


def files(lines: Sequence[Line]) -> dict[str, bytes]:
    """Returns the contents of each file of the report, by file name."""
    texts, drawn = parts(lines)
    return {name: text.encode() for name, text in texts.items()} | {
        f"{name}.{kind}": figures.render(figure, kind)
        for name, figure in drawn.items()
        for kind in figures.FORMATS
    }


def parts(lines: Sequence[Line]) -> tuple[dict[str, str], dict[str, Figure]]:
    """Returns the page and tables by file name, and the figures by their files' stem."""
    by_sweep: dict[str, list[Line]] = {}
    for line in lines:
        by_sweep.setdefault(line["sweep"], []).append(line)
    studies = [Study.of(name, own) for name, own in by_sweep.items()]
    page, made, drawn = ["# Results\n"], {}, {}

    def add(name: str, table: ReportTable | None) -> None:
        if table:
            page.append(table.markdown())
            made[f"{_file_name(name)}.tex"] = table.latex()

    def draw(name: str, figure: Figure) -> None:
        drawn[name := _file_name(name)] = figure
        page.append(f"![{name}]({name}.png)\n")

    add("claims", claims.table(studies))
    if steps := {study.name: found for study in studies if (found := protocol.gains(study))}:
        page.append("## From our protocol to that of SE's code\n")
        draw("protocol", figures.of_protocol(list(steps.values())))
        for name, gains in steps.items():
            add(f"{name}_steps", protocol.table(gains))
    page.append(f"## Legend\n\n{tables.SCORES_LEGEND} {tables.DIFFERENCES_LEGEND}\n")
    for study in studies:
        page.append(f"## {typesetting.markdown(study.name)}\n")
        if study.name in steps:  # Its variants have no baselines but those above.
            add(f"{study.name}_scores", tables.of_scores(study))
            continue
        for each in filter(None, (study, study.transferred())):
            add(f"{each.name}_scores", tables.of_scores(each))
            add(f"{each.name}_differences", tables.of_differences(each))
        for kind, figure in figures.of(study).items():
            draw(f"{study.name}_{kind}", figure)
    return made | {PAGE: "\n".join(page)}, drawn


def _file_name(name: str) -> str:
    return re.sub(r"[^\w-]", "_", name)

"""Draws a study's figures, sized and lettered for a page of a paper."""

import collections
import io
import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from semix_jax.studies import labels, protocol
from semix_jax.studies.claims import flatness
from semix_jax.studies.lines import Line
from semix_jax.studies.study import Difference, Study, Variant, accuracy, comparisons, difference

# Without a date in them, the same results give the same files.
FORMATS = {"png": {}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}
_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "grid.color": "0.92",
    "legend.frameon": False,
    "figure.labelsize": 8,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "svg.hashsalt": "semix",
    "text.parse_math": False,  # A setting may hold a $.
}
# Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes serve in grey print.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS, _DASHES = "osD^vP", ("-", "--", "-.", ":")
_REFERENCE: Any = {"color": "0.45", "linestyle": ":", "linewidth": 0.8}
_PAGE_WIDTH, _PANEL_WIDTH, _PANEL_HEIGHT = 6.75, 3.25, 2.3  # In inches.
_MIN_CURVE_POINTS = 3
_ACCURACY = "Accuracy (%), mean ± s.d."


def of(study: Study) -> dict[str, Figure]:
    """Returns each figure that the study has data for, by the suffix of its file name."""
    with matplotlib.rc_context(_STYLE):
        return dict(_figures(study))


def of_protocol(by_encoder: Sequence[protocol.Gains]) -> Figure:
    """Shows SE's gain and the control's after each step, beside the paper's gain."""
    titles = [f"{gains.encoder}, {len(gains.lines)} task(s)" for gains in by_encoder]
    names = [textwrap.fill(step.title, 26) for step in protocol.STEPS]
    with matplotlib.rc_context(_STYLE):
        x = "Gain in accuracy after this step and those above (points, with the 95% interval)"
        figure, panels = _row_panels(titles, names, x)
        figure.set_size_inches(_PAGE_WIDTH, 1.35 * figure.get_figheight())
        for gains, panel in zip(by_encoder, panels, strict=True):
            series = {
                "SE over TMix": gains.se,
                "Control: fine-tuning in both places": gains.control,
            }
            for at, (name, steps) in enumerate(series.items()):
                mean, _, high = np.transpose(list(map(Difference.of, steps)))
                rows, style = np.arange(len(steps)) + 0.3 * at - 0.15, {"color": _COLOURS[at]}
                panel.errorbar(mean, rows, xerr=high - mean, fmt=_MARKERS[at], label=name, **style)
            panel.axvline(0, **_REFERENCE)
            panel.axvline(gains.published, color=_COLOURS[2], linestyle="--", label="The paper")
            panel.sharex(panels[0])
        _add_legend(figure)
    return figure


def render(figure: Figure, kind: str) -> bytes:
    with matplotlib.rc_context(_STYLE):
        figure.savefig(image := io.BytesIO(), format=kind, dpi=200, metadata=FORMATS[kind])
    return image.getvalue()


def _figures(study: Study) -> Iterator[tuple[str, Figure]]:
    axes = [field for field in _varied(study) if _is_axis(field, study)]
    for field in axes:
        yield field, _by_setting(field, axes, study)
    if len(study.variants) > 1 and not axes:
        yield "scores", _scores(study)
        if pairs := [(each, base) for each in study.variants if (base := study.baseline(each))]:
            yield "differences", _differences(pairs, study)
    if transferred := study.transferred():
        yield "transfer", _scores(transferred)
    if curves := _lines_with("curve", study):
        yield "loss", _loss_curves(curves)
    if surfaces := _lines_with("surface", study):
        yield "surface", _surfaces(surfaces)


def _varied(study: Study) -> list[str]:
    return list(dict.fromkeys(name for variant in study.variants for name in variant.settings))


def _is_axis(field: str, study: Study) -> bool:
    values = [each.settings[field] for each in study.variants if field in each.settings]
    return {*map(type, values)} <= {int, float} and len(set(values)) >= _MIN_CURVE_POINTS


def _scores(study: Study) -> Figure:
    """Gives each variant a row, with a dot for each seed."""
    names = [_label(variant, study) for variant in study.variants]
    figure, panels = _row_panels(list(map(labels.task, study.tasks)), names, _ACCURACY)
    for task, panel in zip(study.tasks, panels, strict=True):
        for row, variant in enumerate(study.variants):
            if seeds := list(map(accuracy, variant.runs.get(task, {}).values())):
                mean, deviation = _accuracy(variant, task)
                below = [row + 0.25] * len(seeds)
                panel.plot(seeds, below, ".", color="0.6", markersize=2.5, label="One seed")
                panel.errorbar(mean, row, xerr=deviation, fmt="o", color=_COLOURS[0])
        majority = 100 * next(line["majority"] for line in study.lines if line["task"] == task)
        low, high = panel.get_xlim()
        if majority > low - (high - low):  # Far below the scores, it would squeeze them together.
            panel.axvline(majority, label="Majority class", **_REFERENCE)
    _add_legend(figure)
    return figure


def _differences(pairs: Sequence[tuple[Variant, Variant]], study: Study) -> Figure:
    columns = {labels.task(task): [task] for task in study.tasks}
    columns |= {"Mean": study.tasks} if len(columns) > 1 else {}
    bases = [_label(base, study) for _, base in pairs]
    names, against = [_label(variant, study) for variant, _ in pairs], f" over {bases[0]}"
    if len(set(bases)) > 1:
        names, against = list(map(_versus, names, bases)), ""
    title = f"Gain in accuracy{against}\n(points, with the 95% interval)"
    figure, panels = _row_panels(list(columns), names, title)
    for tasks, panel in zip(columns.values(), panels, strict=True):
        panel.axvline(0, **_REFERENCE)
        for row, pair in enumerate(pairs):
            if found := difference(comparisons([pair], tasks)):
                half = found.high - found.mean
                panel.errorbar(found.mean, row, xerr=half, fmt="o", color=_COLOURS[0])
    return figure


def _versus(name: str, base: str) -> str:
    """Leaves out of the baseline's label what the two share."""
    own = [part for part in base.split(", ") if part not in name.split(", ")]
    return f"{name} vs {', '.join(own) or base}"


def _by_setting(field: str, axes: Sequence[str], study: Study) -> Figure:
    """Plots accuracy against a numeric field. A variant without the field is a horizontal line."""
    series: dict[str, list[Variant]] = {}
    for variant in study.variants:
        if field in variant.settings or not variant.settings.keys() & axes:
            series.setdefault(_label(variant, study, but=field), []).append(variant)
    curves = [name for name, variants in series.items() if field in variants[0].settings]
    # Values stand evenly apart, since they often grow by factors.
    values = sorted({each.settings[field] for each in study.variants if field in each.settings})
    figure, panels = _panels(list(map(labels.task, study.tasks)), labels.axis(field), _ACCURACY)
    for task, panel in zip(study.tasks, panels, strict=True):
        panel.set_xticks(range(len(values)), [f"{value:g}" for value in values])
        for index, (name, variants) in enumerate(series.items()):
            style = {"color": _COLOURS[index % len(_COLOURS)], "label": name}
            ran = [each for each in variants if task in each.runs]
            if ran and name in curves:
                aside = (curves.index(name) - (len(curves) - 1) / 2) * min(0.1, 0.6 / len(curves))
                points = sorted(
                    (values.index(each.settings[field]) + aside, *_accuracy(each, task))
                    for each in ran
                )
                marker = _MARKERS[index % len(_MARKERS)]
                panel.errorbar(*zip(*points, strict=True), marker=marker, elinewidth=0.7, **style)
            elif ran:
                dashes = _DASHES[1:][index % len(_DASHES[1:])]
                panel.axhline(_accuracy(ran[0], task)[0], linestyle=dashes, **style)
    _add_legend(figure)
    return figure


def _loss_curves(by_task: dict[str, dict[str, list[Line]]]) -> Figure:
    titles = [f"{task}, {rows} rows" for task in by_task for rows in ("training", "evaluation")]
    figure, panels = _panels(titles, "Update", "Cross-entropy", across=2)
    names = list(dict.fromkeys(name for variants in by_task.values() for name in variants))
    for at, variants in enumerate(by_task.values()):
        for name, lines in variants.items():
            index, updates = names.index(name), [point["update"] for point in lines[0]["curve"]]
            colour, dashes = _COLOURS[index % len(_COLOURS)], _DASHES[index % len(_DASHES)]
            for panel, loss in zip(panels[2 * at :], ("train_loss", "eval_loss"), strict=False):
                losses = np.mean([[point[loss] for point in line["curve"]] for line in lines], 0)
                panel.plot(updates, losses, color=colour, linestyle=dashes, label=name)
    _add_legend(figure)
    return figure


def _surfaces(by_task: dict[str, dict[str, list[Line]]]) -> Figure:
    """Draws the first seed's loss surface for each variant, all on one scale."""
    shown = {
        f"{task}\n{name}\nmean rise {-flatness(lines[0]) / 100:.2f}": (
            np.array([[p["a"], p["b"], p["loss"]] for p in lines[0]["surface"]]).T
        )
        for task, variants in by_task.items()
        for name, lines in variants.items()
    }
    figure, panels = _panels(list(shown), "Direction 1", "Direction 2")
    levels = MaxNLocator(12).tick_values(0, max(points[2].max() for points in shown.values()))
    for panel, points in zip(panels, shown.values(), strict=True):
        grids = points.reshape(3, math.isqrt(points.shape[1]), -1)
        contours = panel.contourf(*grids, levels=levels, cmap="viridis")
        panel.set(xticks=(-1, 0, 1), yticks=(-1, 0, 1), aspect="equal")
    figure.colorbar(contours, ax=panels, label="Training loss", shrink=0.8)
    return figure


def _label(variant: Variant, study: Study, but: str = "") -> str:
    """Leaves out an augmenter's own settings, unless they tell its variants apart."""
    is_alone = sum(each.method == variant.method for each in study.variants) == 1
    telling = {
        name: value
        for name, value in variant.settings.items()
        if name != but and not (is_alone and name.startswith(f"{variant.method}."))
    }
    return labels.variant(variant.method, telling)


def _lines_with(name: str, study: Study) -> dict[str, dict[str, list[Line]]]:
    """Returns the lines that have that measurement, by the labels of their task and variant."""
    found: dict[str, dict[str, list[Line]]] = collections.defaultdict(dict)
    for variant in study.variants:
        for task, runs in variant.runs.items():
            if lines := [line for line in runs.values() if name in line]:
                found[labels.task(task)][_label(variant, study)] = lines
    return found


def _accuracy(variant: Variant, task: str) -> tuple[float, float]:
    values = list(map(accuracy, variant.runs[task].values()))
    return float(np.mean(values)), float(np.std(values, ddof=min(len(values) - 1, 1)))


def _panels(titles: Sequence[str], x: str, y: str, across: int = 3) -> tuple[Figure, list[Any]]:
    rows, across = math.ceil(len(titles) / across), min(len(titles), across)
    size = min(_PANEL_WIDTH * across, _PAGE_WIDTH), _PANEL_HEIGHT * rows + 0.3
    figure = Figure(size, layout="constrained")
    return figure, [
        figure.add_subplot(
            rows, across, at + 1, title=title, xlabel=x, ylabel=y * (not at % across)
        )
        for at, title in enumerate(titles)
    ]


def _row_panels(titles: Sequence[str], names: Sequence[str], x: str) -> tuple[Figure, list[Any]]:
    """Returns panels that share a row for each name, so that no two error bars overlap."""
    across = math.ceil(len(titles) / (rows := math.ceil(len(titles) / 4)))
    width = min(0.06 * max(map(len, names)) + 2.5 * across, _PAGE_WIDTH)
    figure = Figure((width, (0.2 * len(names) + 0.7) * rows + 0.6), layout="constrained")
    figure.supxlabel(x)
    panels = []
    for at, title in enumerate(titles):
        panel = figure.add_subplot(rows, across, at + 1, ylim=(len(names) - 0.4, -0.6))
        panel.set_title(textwrap.fill(title, 64 // across))
        panel.set_yticks(range(len(names)), [] if at % across else names)
        panel.tick_params(axis="y", length=0)
        panel.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        panel.grid(axis="y")
        panel.set_axisbelow(True)
        panels.append(panel)
    return figure, panels


def _add_legend(figure: Figure) -> None:
    """Puts it above the panels, where it hides no data."""
    entries = {
        name: handle
        for panel in figure.axes
        for handle, name in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    fitting = int(figure.get_figwidth() / (0.06 * max(map(len, entries)) + 0.45))
    figure.legend(entries.values(), entries, loc="outside upper center", ncols=max(fitting, 1))

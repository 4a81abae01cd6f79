"""Draws a study's figures: accuracy by setting, transfer, loss curves and loss surfaces."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from semix_jax.studies.claims import flatness
from semix_jax.studies.study import Study, Variant, accuracy

_PANELS_PER_ROW, _MIN_CURVE_POINTS = 3, 3


def of(study: Study) -> Iterator[tuple[str, Figure]]:
    """Yields each figure that the study has data for, with the suffix of its file name."""
    for field in dict.fromkeys(name for variant in study.variants for name in variant.settings):
        values = [each.settings[field] for each in study.variants if field in each.settings]
        if {*map(type, values)} <= {int, float} and len(set(values)) >= _MIN_CURVE_POINTS:
            yield field, _by_setting(field, study)
    if transferred := study.transferred():
        yield "transfer", _by_task(transferred)
    if curves := _lines_with("curve", study):
        yield "loss", _loss_curves(curves)
    if surfaces := _lines_with("surface", study):
        yield "surface", _surfaces(surfaces)


def _by_setting(field: str, study: Study) -> Figure:
    """Plots accuracy against a numeric field. A variant without the field is a horizontal line."""
    figure, panels = _panels(study.tasks, field, "Accuracy ± deviation, %")
    series: dict[str, list[Variant]] = {}
    for variant in study.variants:
        others = {name: value for name, value in variant.settings.items() if name != field}
        series.setdefault(Variant(variant.method, others, {}).title, []).append(variant)
    for task, panel in zip(study.tasks, panels, strict=True):
        for index, (title, variants) in enumerate(series.items()):
            style, points = {"color": f"C{index}", "label": title}, []
            for variant in (each for each in variants if task in each.runs):
                mean, deviation = _accuracy(variant, task)
                if field in variant.settings:
                    points.append((variant.settings[field], mean, deviation))
                else:
                    panel.axhline(mean, linestyle="--", **style)
            if points:
                panel.errorbar(*zip(*sorted(points), strict=True), marker="o", capsize=3, **style)
    panels[0].legend()
    return figure


def _by_task(study: Study) -> Figure:
    figure, panels = _panels(study.tasks, "", "Accuracy ± deviation, %")
    for task, panel in zip(study.tasks, panels, strict=True):
        for index, variant in enumerate(study.variants):
            if task in variant.runs:
                mean, deviation = _accuracy(variant, task)
                panel.errorbar(variant.title, mean, deviation, fmt=f"oC{index}", capsize=3)
        majority = next(line["majority"] for line in study.lines if line["task"] == task)
        panel.axhline(100 * majority, color="grey", linestyle="--", label="majority class")
        panel.margins(x=0.2)
    panels[0].legend()
    return figure


def _loss_curves(by_task: dict[str, dict[str, list[Any]]]) -> Figure:
    titles = [f"{task}, {rows} rows" for task in by_task for rows in ("training", "evaluation")]
    figure, panels = _panels(titles, "Update", "Mean loss over seeds", across=2)
    for at, variants in enumerate(by_task.values()):
        for title, lines in variants.items():
            updates = [point["update"] for point in lines[0]["curve"]]
            for panel, name in zip(panels[2 * at :], ("train_loss", "eval_loss"), strict=False):
                losses = [[point[name] for point in line["curve"]] for line in lines]
                panel.plot(updates, np.mean(losses, axis=0), label=title)
    panels[0].legend()
    return figure


def _surfaces(by_task: dict[str, dict[str, list[Any]]]) -> Figure:
    """Draws the first seed's loss surface for each variant, all on one scale."""
    shown = {
        f"{task}, {title}\nseed {lines[0]['seed']}, mean rise {-flatness(lines[0]) / 100:.2f}": (
            np.array([[p["a"], p["b"], p["loss"]] for p in lines[0]["surface"]]).T
        )
        for task, variants in by_task.items()
        for title, lines in variants.items()
    }
    figure, panels = _panels(list(shown), "a", "b", projection="3d")
    top = max(points[2].max() for points in shown.values())
    for panel, points in zip(panels, shown.values(), strict=True):
        grids = points.reshape(3, math.isqrt(points.shape[1]), -1)
        panel.plot_surface(*grids, cmap="viridis", vmin=0, vmax=top)
        panel.set(zlim=(0, top), xticks=(-1, 0, 1), yticks=(-1, 0, 1))
        panel.set_zlabel("Loss", labelpad=12)
        panel.set_box_aspect(None, zoom=0.85)
    return figure


def _lines_with(name: str, study: Study) -> dict[str, dict[str, list[Any]]]:
    """Returns the lines that have that measurement, by task and by variant."""
    found: dict[str, dict[str, list[Any]]] = {}
    for variant in study.variants:
        for task, runs in variant.runs.items():
            if lines := [line for line in runs.values() if name in line]:
                found.setdefault(task, {})[variant.title] = lines
    return found


def _accuracy(variant: Variant, task: str) -> tuple[float, float]:
    values = list(map(accuracy, variant.runs[task].values()))
    return float(np.mean(values)), float(np.std(values, ddof=min(len(values) - 1, 1)))


def _panels(
    titles: Sequence[str], x: str, y: str, across: int = _PANELS_PER_ROW, **options: Any
) -> tuple[Figure, list[Any]]:
    shape = math.ceil(len(titles) / across), min(len(titles), across)
    figure = Figure((4.2 * shape[1], 3.4 * shape[0]), layout="constrained")
    return figure, [
        figure.add_subplot(*shape, number, title=title, xlabel=x, ylabel=y, **options)
        for number, title in enumerate(titles, 1)
    ]

"""Learning curves from the lines of `fewshot`."""

import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

_COLUMNS = 4


def draw(lines: list[dict], path: Path) -> None:
    """Gives each task a panel of macro-F1 by labelled rows, as means over the splits."""
    tasks, variants = ([*dict.fromkeys(line[key] for line in lines)] for key in ("task", "variant"))
    rows = math.ceil((len(tasks) + 1) / _COLUMNS)
    figure = Figure((3 * _COLUMNS, 2.6 * rows), layout="constrained")
    *panels, key = figure.subplots(rows, _COLUMNS, squeeze=False).flat
    for axes in (key, *panels[len(tasks) :]):
        axes.set_axis_off()
    for task, axes in zip(tasks, panels, strict=False):
        for variant in variants:
            own = [line for line in lines if (line["task"], line["variant"]) == (task, variant)]
            sizes = sorted({line["rows"] for line in own})
            means = [np.mean([x["macro_f1"] for x in own if x["rows"] == n]) for n in sizes]
            axes.plot(sizes, 100 * np.array(means), marker="o", label=variant)
        axes.set(title=task, xscale="log", xlabel="Labelled rows", ylabel="Macro-F1")
        ticks = sorted({line["rows"] for line in lines if line["task"] == task})
        axes.set_xticks(ticks, map(str, ticks))
        axes.minorticks_off()
    key.legend(*panels[0].get_legend_handles_labels(), loc="center", frameon=False)
    figure.savefig(path, dpi=100)

"""The closing table."""

from collections.abc import Mapping
from typing import Any

from semix_jax.results.scores import COLLAPSED, TITLES


def render(results: Mapping[str, Any]) -> str:
    """Lays out the contents of `results.json`, in per cent."""
    runs, names = results["runs"], list(results["mean"])

    def summary(name: str) -> str:
        spread = f" ± {100 * results['std'][name]:.1f}" if len(runs) > 1 else ""
        return f"{100 * results['mean'][name]:5.1f}{spread}"

    rows = [["seed", *map(TITLES.__getitem__, names), "updates", "train", "evaluate"]]
    for run in runs:
        scores = [f"{100 * run[name]:5.1f}" for name in names]
        times = [f"{run[name]:.0f} s" for name in ("train_seconds", "eval_seconds")]
        seed = f"{run['seed']}{' (collapsed)' * run.get('collapsed', False)}"
        rows.append([seed, *scores, str(run["updates"]), *times])
    rows.append(["mean", *map(summary, names)])
    majority = (results["majority"], *(results[f"majority_{name}"] for name in names[1:]))
    rows.append(["majority class", *(f"{100 * score:5.1f}" for score in majority)])

    title = "{task}, {method}, {encoder}, {eval_rows:,} evaluation rows".format(**results)
    widths = (2 + max(len(row[0]) for row in rows), *[14] * len(names), 9, 9, 0)
    lines = ("".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    notes = ["", COLLAPSED] if any(run.get("collapsed") for run in runs) else []
    return "\n".join([title, "", *lines, *notes])

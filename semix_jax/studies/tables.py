"""A study's scores, and its differences between variants."""

from collections.abc import Iterable, Sequence

import numpy as np

from semix_jax.results import scores
from semix_jax.studies import published
from semix_jax.studies.lines import Line
from semix_jax.studies.study import Study, Variant, difference, sides, spelt
from semix_jax.studies.typesetting import Table


def of_scores(study: Study) -> Table:
    columns = _columns(study)
    rows = [
        [variant.title, *(_cell(variant, tasks) for tasks in columns.values())]
        for variant in study.variants
    ]
    rows.append(["majority class", *(_majority(study, tasks) for tasks in columns.values())])
    seeds = [len(runs) for variant in study.variants for runs in variant.runs.values()]
    fits = [100 * line["train_accuracy"] for line in study.lines]
    note = (
        "Accuracy ± its deviation over seeds, (macro-F1) and [the paper's accuracy], in per cent. "
        f"Seeds: {_span(seeds)}. Updates: {_span(line['updates'] for line in study.lines)}. "
        f"Accuracy on the training rows: mean {np.mean(fits):.1f}, least {min(fits):.1f}. "
        f"Evaluation rows: {_span(line['eval_rows'] for line in study.lines)}. "
        f"Settings: {', '.join(spelt(study.common))}."
    ) + "".join(f" For {t}: {', '.join(spelt(own))}." for t, own in study.by_task.items() if own)
    return Table(["Method", *columns], rows, note)


def of_differences(study: Study) -> Table | None:
    columns = _columns(study)
    rows = [
        [
            f"{variant.title} against {base.title}",
            *(str(difference(sides([(variant, base)], tasks)) or "") for tasks in columns.values()),
        ]
        for variant in study.variants
        if (base := study.baseline(variant))
    ]
    note = "Differences in points of accuracy, paired by seed, with 95% intervals."
    return Table(["Difference", *columns], rows, note) if rows else None


def _columns(study: Study) -> dict[str, list[str]]:
    mean = {"Mean": study.tasks} if len(study.tasks) > 1 else {}
    return {task: [task] for task in study.tasks} | mean


def _cell(variant: Variant, tasks: Sequence[str]) -> str:
    """Averages the tasks within each seed that ran them all."""
    by_task = [variant.runs.get(task, {}) for task in tasks]
    seeds = sorted(set(by_task[0]).intersection(*by_task))
    runs: list[Line] = [scores.mean([own[seed] for own in by_task]) for seed in seeds]
    if not runs:
        return ""
    mean, spread = scores.mean(runs), 100 * scores.deviation(runs)["accuracy"]
    printed = np.mean([published.accuracy(own[seeds[0]]) for own in by_task])
    return (
        f"{100 * mean['accuracy']:.1f}{f' ± {spread:.1f}' * (len(runs) > 1)}"
        f" ({100 * mean['macro_f1']:.1f}){'' if np.isnan(printed) else f' [{printed:.1f}]'}"
    )


def _majority(study: Study, tasks: Sequence[str]) -> str:
    """Has no one figure if a task was scored on several sets of rows."""
    found = {(line["task"], line["majority"], line["majority_macro_f1"]) for line in study.lines}
    shares = [each for task, *each in found if task in tasks]
    if len(shares) > len(tasks):
        return "varies"
    return "{:.1f} ({:.1f})".format(*100 * np.mean(shares, axis=0))


def _span(counts: Iterable[int]) -> str:
    low, *_, high = sorted([*counts] * 2)
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"

"""The two tables of a study: each variant's scores, and its difference from its baseline."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from semix_jax.results import scores
from semix_jax.studies import published
from semix_jax.studies.lines import Line
from semix_jax.studies.study import Study, Variant, comparisons, difference, format_settings
from semix_jax.studies.typesetting import ReportTable, count_range

SCORES_LEGEND = (
    "A score is the mean accuracy ± its standard deviation over seeds, then (macro-F1) and "
    "[the paper's accuracy], all in per cent."
)
DIFFERENCES_LEGEND = "A difference is in points of accuracy, paired by seed, with its 95% interval."


def of_scores(study: Study) -> ReportTable:
    columns = _columns(study)
    rows = [
        [variant.title, *(_cell(variant, tasks) for tasks in columns.values())]
        for variant in study.variants
    ]
    rows.append(["majority class", *(_majority(study, tasks) for tasks in columns.values())])
    return ReportTable(["Method", *columns], rows, " ".join(_notes(study)), SCORES_LEGEND)


def _notes(study: Study) -> Iterator[str]:
    seeds = [len(runs) for variant in study.variants for runs in variant.runs.values()]
    yield f"Seeds: {count_range(seeds)}."
    if updates := _known("updates", study):
        yield f"Updates: {count_range(updates)}."
    if fits := [100 * fit for fit in _known("train_accuracy", study)]:
        yield f"Accuracy on the training rows: mean {np.mean(fits):.1f}, lowest {min(fits):.1f}."
    if any(_known("collapsed", study)):
        yield scores.COLLAPSED
    yield f"Evaluation rows: {count_range(_known('eval_rows', study))}."
    if study.common:
        yield f"Settings: {format_settings(study.common)}."
    yield from (f"For {t}: {format_settings(own)}." for t, own in study.by_task.items() if own)


def _known(measure: str, study: Study) -> list[Any]:
    return [line[measure] for line in study.lines if line.get(measure) is not None]


def of_differences(study: Study) -> ReportTable | None:
    columns = _columns(study)
    rows = []
    for variant in study.variants:
        if base := study.baseline(variant):
            found = (difference(comparisons([(variant, base)], own)) for own in columns.values())
            rows.append([f"{variant.title} against {base.title}", *(str(d or "") for d in found)])
    return ReportTable(["Difference", *columns], rows, legend=DIFFERENCES_LEGEND) if rows else None


def _columns(study: Study) -> dict[str, list[str]]:
    mean = {"Mean": study.tasks} if len(study.tasks) > 1 else {}
    return {task: [task] for task in study.tasks} | mean


def _cell(variant: Variant, tasks: Sequence[str]) -> str:
    """Formats the score, averaging over the tasks within each seed that ran them all."""
    by_task = [variant.runs.get(task, {}) for task in tasks]
    seeds = sorted(set(by_task[0]).intersection(*by_task))
    runs: list[Line] = [scores.mean([own[seed] for own in by_task]) for seed in seeds]
    if not runs:
        return ""
    mean, spread = scores.mean(runs), 100 * scores.deviation(runs)["accuracy"]
    printed = np.mean([published.accuracy(own[seeds[0]]) for own in by_task])
    collapsed = sum(own[seed].get("collapsed", False) for own in by_task for seed in seeds)
    return (
        f"{100 * mean['accuracy']:.1f}{f' ± {spread:.1f}' * (len(runs) > 1)}"
        f" ({100 * mean['macro_f1']:.1f}){'' if np.isnan(printed) else f' [{printed:.1f}]'}"
        f"{f', {collapsed} collapsed' * bool(collapsed)}"
    )


def _majority(study: Study, tasks: Sequence[str]) -> str:
    """Formats the majority class's score, or "varies" if a task had several evaluation sets."""
    found = {(line["task"], line["majority"], line["majority_macro_f1"]) for line in study.lines}
    shares = [each for task, *each in found if task in tasks]
    if len(shares) > len(tasks):
        return "varies"
    return "{:.1f} ({:.1f})".format(*100 * np.mean(shares, axis=0))

"""A classifier's scores on labelled rows, in all and by class."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn import metrics

from semix_jax.data.labels import Label, label_name, printable
from semix_jax.results import scores
from semix_jax.targets import Prediction, Target, is_right

_WIDEST_MATRIX = 12  # Classes; with more, the commonest mistakes are listed instead.
_MEANINGS = {
    "accuracy": "the rows that got the right answer",
    "macro_f1": "the mean F1 of the classes, so a rare one counts as much as any",
    "micro_f1": "the F1 of all the labels together",
    "majority": "the accuracy of always giving the commonest answer",
    "ece": "the mean gap between confidence and accuracy; 0 is best",
}
_BY_CLASS = (
    "Precision is how often a class was right when it was given, and recall is how many of its",
    "rows were found. F1 is high only if both are.",
)


def report(
    target: Target, truth: np.ndarray, prediction: Prediction, unseen: Sequence[Label] = ()
) -> dict[str, Any]:
    """`unseen` are the target's last classes, which the rows have and the model does not."""
    unseen_rows = truth.sum(axis=0)[len(target.classes) - len(unseen) :].tolist()
    chosen = prediction.chosen
    columns = metrics.precision_recall_fscore_support(truth, chosen, zero_division=0)
    by_class = zip(*(column.tolist() for column in columns), strict=True)
    return {
        "rows": len(truth),
        **target.scores(truth, chosen),
        "ece": scores.calibration_error(is_right(truth, chosen), prediction.confidence),
        "majority": scores.majority(target, truth)["majority"],
        "classes": list(target.classes),
        "unseen": dict(zip(map(label_name, unseen), unseen_rows, strict=True)),
        "by_class": {
            label_name(label): {"precision": p, "recall": r, "f1": f1, "support": int(support)}
            for label, (p, r, f1, support) in zip(target.classes, by_class, strict=True)
        },
        "confusion_matrix": target.confusion(truth, chosen).tolist(),
    }


def render(scored: Mapping[str, Any]) -> str:
    titles = scores.TITLES | {"majority": "majority class", "ece": "calibration error"}
    if is_multi_label := "micro_f1" in scored:
        titles |= {"accuracy": "every label right", "majority": "commonest labels"}
    lines = [f"{scored['rows']:,} rows; scores in per cent", ""]
    lines += [
        f"{title:<18}{100 * scored[key]:5.1f}  {_MEANINGS[key]}"
        for key, title in titles.items()
        if key in scored
    ]
    if unseen := scored["unseen"]:
        lines += ["", "The model never saw these classes, so their rows count as mistakes:"]
        lines += [f"{rows:8,}  {printable(name)}" for name, rows in unseen.items()]
    lines += ["", *_BY_CLASS, "", "precision  recall     F1    rows  class"]
    names = list(map(printable, scored["by_class"]))
    for name, of in zip(names, scored["by_class"].values(), strict=True):
        precision, recall, f1 = (100 * of[key] for key in ("precision", "recall", "f1"))
        lines.append(f"{precision:9.1f}{recall:8.1f}{f1:7.1f}{of['support']:8,}  {name}")
    confusion = np.array(scored["confusion_matrix"])
    layout = _commonest_mistakes if is_multi_label or len(names) > _WIDEST_MATRIX else _matrix
    return "\n".join([*lines, "", *layout(confusion, names)])


def _matrix(confusion: np.ndarray, names: Sequence[str]) -> list[str]:
    width = len(str(confusion.max())) + 3
    rows = [range(1, len(names) + 1), *confusion]
    sides = ["", *(f"  {number} {name}" for number, name in enumerate(names, 1))]
    cells = ("".join(f"{cell:{width}}" for cell in row) for row in rows)
    return ["Rows are true classes and columns predicted ones.", *map(str.__add__, cells, sides)]


def _commonest_mistakes(confusion: np.ndarray, names: Sequence[str]) -> list[str]:
    cells = [(true, given) for true, given in np.argwhere(confusion) if true != given]
    worst = sorted(cells, key=lambda cell: -confusion[cell])[:10]
    listed = (f"{confusion[i, j]:8,}  {names[i]} taken for {names[j]}" for i, j in worst)
    title = "The commonest mistakes (--json has the whole confusion matrix):"
    return [title, *listed] if worst else ["No class was taken for another."]

"""An evaluation as one HTML page, with no script and nothing fetched."""

import importlib.resources
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import jinja2
import numpy as np

from semix_jax.data.examples import Examples
from semix_jax.results import scores
from semix_jax.targets import Prediction, is_right

_WIDEST_MATRIX = 20  # Classes; with more, it shows those of the commonest mistakes.
_MISTAKES, _CHARACTERS, _CURVE_POINTS = 30, 600, 200


def render(
    title: str,
    scored: Mapping[str, Any],
    examples: Examples,
    numbers: Sequence[int],
    prediction: Prediction,
) -> str:
    """Takes `evaluation.report` of the examples, and the number of each one's row."""
    names, confusion = list(scored["by_class"]), np.array(scored["confusion_matrix"])
    truth, (_, chosen, confidence) = examples.targets, prediction
    surest_first, right = np.argsort(-confidence, kind="stable"), is_right(truth, chosen)
    wrong = surest_first[~right[surest_first]]
    mistakes = [
        {
            "row": numbers[row],
            "text": [_shortened(side) for side in examples.texts[row]],
            "truth": ", ".join(itertools.compress(names, truth[row])) or "(none)",
            "label": ", ".join(itertools.compress(names, chosen[row])) or "(none)",
            "confidence": confidence[row],
        }
        for row in wrong[:_MISTAKES]
    ]
    shown, totals = _most_confused(confusion), confusion.sum(axis=1)
    return template("page.html").render(
        title=title,
        scored=scored,
        matrix=[(names[row], confusion[row, shown], max(totals[row], 1)) for row in shown],
        reliability=scores.reliability(right, confidence),
        coverage=coverage(right[surest_first], confidence[surest_first]),
        mistakes=mistakes,
        wrong=len(wrong),
    )


def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["percent"] = lambda share: f"{100 * share:.1f}"
    source = importlib.resources.files("semix_jax.results").joinpath(name).read_text("utf-8")
    return environment.from_string(source)


def coverage(right: np.ndarray, confidence: np.ndarray) -> list[tuple[float, float, float]]:
    """Returns (share answered, accuracy, lowest confidence), given rows from surest to least."""
    counts = np.unique(np.ceil(np.linspace(0, len(right), _CURVE_POINTS + 1)[1:]).astype(int))
    accuracy = np.cumsum(right)[counts - 1] / counts
    return list(zip(counts / len(right), accuracy, confidence[counts - 1], strict=True))


def _most_confused(confusion: np.ndarray) -> np.ndarray:
    if len(confusion) <= _WIDEST_MATRIX:
        return np.arange(len(confusion))
    mistakes = confusion - np.diag(confusion.diagonal())
    worst = np.argsort(-mistakes, axis=None, kind="stable")[: _WIDEST_MATRIX**2]
    classes = np.column_stack(np.unravel_index(worst, mistakes.shape)).ravel()
    return np.sort(list(dict.fromkeys(classes))[:_WIDEST_MATRIX])


def _shortened(text: str) -> str:
    return text if len(text) <= _CHARACTERS else f"{text[:_CHARACTERS]}…"

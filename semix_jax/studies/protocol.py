"""Where SE's published gain comes from: our protocol, turned into its authors' a step at a time.

The last step takes each run's best epoch on the evaluation rows. That is optimistic, and no other
module does it.
"""

import collections
from typing import Any, NamedTuple

import numpy as np

from semix_jax.studies import published
from semix_jax.studies.lines import Line
from semix_jax.studies.study import Difference, Score, Study, accuracy
from semix_jax.studies.typesetting import ReportTable, count_range


class Arm(NamedTuple):
    """One stage 2. With ten rows a class, an epoch is one update, or two under SE's split."""

    method: str
    updates: int
    rate: float


class Step(NamedTuple):
    title: str
    se: Arm
    mixer: Arm
    score: Score = accuracy

    @property
    def arms(self) -> list[Arm]:
        """Both, and then plain fine-tuning in the place of each."""
        both = self.se, self.mixer
        return [*both, *(arm._replace(method="none") for arm in both)]


def best_epoch(line: Line) -> float:
    return 100 * max(point["eval_accuracy"] for point in line["curve"])


_PAPERS_RATE, _CODES_RATE = 1e-5, 5e-5
_AS_CODED = Arm("tmix+se_code", 10, _CODES_RATE), Arm("tmix", 5, _CODES_RATE)
STEPS = (
    Step("Our protocol", Arm("tmix+se", 20, _PAPERS_RATE), Arm("tmix", 20, _PAPERS_RATE)),
    Step("Ten epochs against five", Arm("tmix+se", 20, _PAPERS_RATE), Arm("tmix", 5, _PAPERS_RATE)),
    Step("The code's rate", Arm("tmix+se", 20, _CODES_RATE), Arm("tmix", 5, _CODES_RATE)),
    Step("The code's pairing and smoothing", *_AS_CODED),
    Step("Best epoch on evaluation rows (optimistic)", *_AS_CODED, best_epoch),
)
_NOTE = (
    "Each step keeps those above it. Gains are points of accuracy, averaged over the tasks within "
    "each seed, with 95% intervals over the seeds. The control is plain fine-tuning with SE's "
    "updates, rate and looks at the evaluation rows, less plain fine-tuning with TMix's."
)


def grids(**settings: Any) -> list[dict[str, Any]]:
    """Returns a sweep's grids for every step, with `settings` added to each."""
    arms = {arm: step.score is best_epoch for step in STEPS for arm in step.arms}
    return [
        {"paper": published.PROTOCOL, **settings, "method": arm.method}
        | {"stage2.updates": arm.updates, "stage2.learning_rate": arm.rate}
        | ({"measure_every": 1} if is_watched else {})
        for arm, is_watched in arms.items()
    ]


class Gains(NamedTuple):
    """Each array is [steps, seeds], in points of accuracy."""

    se: np.ndarray  # Over TMix.
    control: np.ndarray
    over_control: np.ndarray  # SE, over plain fine-tuning with the same updates and looks.
    lines: list[Line]  # A run of each task.

    @property
    def encoder(self) -> str:
        return self.lines[0]["encoder"].rpartition("/")[2]

    @property
    def published(self) -> float:
        """The paper's gain on the same tasks, or NaN."""
        se, mixer = (
            [
                published.accuracy(line | {"paper": "zheng_table1", "method": m})
                for line in self.lines
            ]
            for m in ("tmix+se", "tmix")
        )
        return float(np.mean(se) - np.mean(mixer))


def gains(study: Study) -> Gains | None:
    """Uses the tasks that have every step, and the seeds that they all share."""
    if study.paper != published.PROTOCOL:
        return None
    runs: dict[tuple[Arm, str], dict[int, Line]] = collections.defaultdict(dict)
    for line in study.lines:
        stage = map(line["settings"].get, ("stage2.updates", "stage2.learning_rate"))
        own = runs[Arm(line["method"], *stage), line["task"]]
        if own.setdefault(line["seed"], line) is not line:
            return None  # Something else varies too, so a step has no single score.
    arms = {arm for step in STEPS for arm in step.arms}
    tasks = [task for task in study.tasks if all(runs[arm, task] for arm in arms)]
    shared = [set(runs[arm, task]) for arm in arms for task in tasks]
    if not shared or not (seeds := sorted(set.intersection(*shared))):
        return None

    def scores(step: Step, arm: Arm) -> np.ndarray:
        return np.mean([[step.score(runs[arm, t][seed]) for seed in seeds] for t in tasks], axis=0)

    by_step = [[scores(step, arm) for arm in step.arms] for step in STEPS]
    se, mixer, long, short = np.stack(by_step, axis=1)
    lines = [runs[STEPS[0].se, task][seeds[0]] for task in tasks]
    return Gains(se - mixer, long - short, se - long, lines)


def table(found: Gains) -> ReportTable:
    columns = found.se, np.diff(found.se, axis=0, prepend=0), found.control, found.over_control
    rows = [
        [step.title, *(str(Difference.of(column[at])) for column in columns)]
        for at, step in enumerate(STEPS)
    ]
    header = [found.encoder, "SE over TMix", "Added by the step", "Control", "SE over fine-tuning"]
    size = (
        f"Tasks: {', '.join(line['task'] for line in found.lines)}. Seeds: {found.se.shape[1]}. "
        f"Evaluation rows: {count_range(line['eval_rows'] for line in found.lines)}."
    )
    paper = "" if np.isnan(found.published) else f" The paper gains {found.published:+.1f}."
    return ReportTable(header, rows, f"{_NOTE} {size}{paper}")

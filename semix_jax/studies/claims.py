"""The claims of Zheng et al. and Guo et al., and the verdict of our runs on each."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from semix_jax.studies import published
from semix_jax.studies.lines import Line
from semix_jax.studies.study import (
    Comparison,
    Difference,
    Score,
    Study,
    accuracy,
    comparisons,
    difference,
)
from semix_jax.studies.typesetting import ReportTable, count_range


class Claim(NamedTuple):
    """A paper's claim that one value of a config field scores higher than another."""

    paper: str
    statement: str
    contrasts: Sequence[tuple[str, str]]  # The field's (better, worse) values, averaged over.
    field: str = "method"
    score: Score = accuracy
    on_transfer: bool = False  # Scored on other tasks than the one trained on.


def flatness(line: Line) -> float:
    """Minus the mean rise of the loss from the surface's centre, in hundredths of a nat."""
    losses = [point["loss"] for point in line["surface"]]
    return 100 * (losses[len(losses) // 2] - float(np.mean(losses)))


_MIXERS = ("tmix", "ssmix", "embedmix", "treemix")
_SE = [(f"{mixer}+se", mixer) for mixer in _MIXERS]
_GUO = [("wordmixup", "none"), ("senmixup", "none")]
CLAIMS = (
    Claim("zheng_table1", "SE improves its base mixer", _SE),
    Claim("zheng_table1", "Mixup beats fine-tuning", [(mixer, "none") for mixer in _MIXERS]),
    Claim("zheng_table2", "SE improves SSMix on a large encoder", _SE),
    Claim("zheng_table3", "Easy to hard beats random", [("easy_to_hard", "random")], "order"),
    Claim("zheng_table4", "Instance smoothing beats none", [("instance", "none")], "smoother"),
    Claim("zheng_table6", "SE improves TMix across λ", _SE),
    Claim("zheng_figure2", "SE improves SSMix across α", _SE),  # noqa: RUF001
    Claim("zheng_figure3", "SE improves SSMix across amounts of data", _SE),
    Claim("zheng_figure4", "SE transfers better than SSMix", _SE, on_transfer=True),
    Claim("zheng_figure5", "SE's loss surface is flatter than SSMix's", _SE, score=flatness),
    Claim("guo_table2", "Mixup improves a CNN with random tuned vectors", _GUO),
    Claim("guo_table3", "Mixup improves an LSTM with random tuned vectors", _GUO),
    Claim("guo_table4", "Mixup improves a CNN with random fixed vectors", _GUO),
    Claim("guo_table5", "Mixup improves a CNN with pretrained tuned vectors", _GUO),
    Claim("guo_table6", "Mixup improves a CNN with pretrained fixed vectors", _GUO),
)
_READINGS = {
    ("curriculum", "per_epoch"): "per-epoch order",
    ("split", "within_classes"): "split within classes",
    ("budget", "equal_passes"): "equal passes",
    ("mix.draw", "per_batch"): "λ per batch",
}
_NOTE = (
    "Differences are in points of accuracy, or for flatness in hundredths of a nat, paired by "
    "seed, with 95% intervals that are not corrected for the number of claims. A claim holds if "
    "its interval lies above 0. It does not hold if the interval lies below the paper's gain, or "
    "below 0 where the paper prints no gain. A comparison is one pair of variants on one task."
)


def table(studies: Sequence[Study]) -> ReportTable | None:
    """Returns the verdicts, if any. Untested claims are listed too, so none is assumed to hold."""
    rows = [row for claim in CLAIMS for study in studies for row in _judged(claim, study)]
    tested = {statement for statement, *_ in rows}
    untested = [
        [claim.statement, "", "no comparison", "", "", "cannot tell", ""]
        for claim in CLAIMS
        if claim.statement not in tested
    ]
    header = ["Claim", "Sweep", "Basis", "Paper", "Ours", "Verdict", "Size"]
    return ReportTable(header, rows + untested, _NOTE) if rows else None


def verdict(found: Difference, claimed: float | None) -> str:
    if found.low > 0:
        return "holds"
    return "does not hold" if found.high < max(claimed or 0, 0) else "cannot tell"


def _judged(claim: Claim, whole: Study) -> Iterator[list[str]]:
    study = whole.transferred() if claim.on_transfer else whole
    if study is None or study.paper != claim.paper:
        return
    pairs = [
        (variant, other)
        for better, worse in claim.contrasts
        for variant in study.variants
        if variant.has({claim.field: better})
        and (other := study.counterpart(variant, {claim.field: worse}))
    ]
    by_reading: dict[str, list[Comparison]] = {}
    for a, b in comparisons(pairs, study.tasks):
        if seeds := a.keys() & b.keys():
            by_reading.setdefault(_reading(a[min(seeds)]), []).append((a, b))
    for reading, compared in by_reading.items():
        yield [claim.statement, whole.name, *_outcome(claim, reading, compared)]


def _reading(line: Line) -> str:
    """Names the way that a run reads its paper. Runs of two readings are never averaged."""
    settings = line["settings"]
    said = [words for (name, value), words in _READINGS.items() if settings.get(name) == value]
    said += ["fixed λ"] * (settings.get("mix.weight") is not None)
    said += [PurePath(vectors).stem] if (vectors := settings.get("words.vectors")) else []
    return ", ".join([line["encoder"].split("/")[-1], *said])


def _outcome(claim: Claim, reading: str, found: Sequence[Comparison]) -> list[str]:
    """Judges on the comparisons with the most seeds, so that one failed run hides no claim."""
    shared = [(sorted(a.keys() & b.keys()), a, b) for a, b in found]
    seeds = max((own for own, _, _ in shared), key=len)
    compared = [(a, b) for own, a, b in shared if own == seeds]
    ours = difference(compared, claim.score)
    assert ours is not None
    firsts = [(a[seeds[0]], b[seeds[0]]) for a, b in compared]
    gain = float(np.mean([published.accuracy(a) - published.accuracy(b) for a, b in firsts]))
    claimed, shown = (None, "") if np.isnan(gain) else (gain, f"{gain:+.1f}")
    basis = f"{reading}; {len(compared)} comparison(s), {len(seeds)} seed(s)"
    size = (
        f"{len({line['task'] for line, _ in firsts})} task(s), "
        f"{count_range(line['updates'] for line, _ in firsts)} updates, "
        f"{count_range(line['eval_rows'] for line, _ in firsts)} rows scored"
    )
    return [basis, shown, str(ours), verdict(ours, claimed), size]

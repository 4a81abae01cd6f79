"""Whether counts, estimates and confidence hold, with a simulated person checking random rows.

    python -m benchmarks.classifier.checks FOLDER/TASK ... --data DATA [--draws N]

The folders are those of `benchmarks.fewshot`. The model is `fast` without its fine-tuning, so
every draw runs on stored vectors. A line for each sheet goes to a file, and is not run again.
"""

import argparse
import collections
import json
import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.classifier import sheets
from benchmarks.classifier.sheets import Sheet
from semix_jax.classifier.stats import counts
from semix_jax.classifier.stats.estimates import wilson
from semix_jax.cli import process
from semix_jax.results.scores import calibration_error
from semix_jax.runtime import atomic
from semix_jax.targets import is_right, strata

Figures = Iterator[tuple[str, float]]
_GROUPS, _CHECKS, _REFITS = 4, (50, 200), 10  # One draw in so many trains on its checks.
_VARIED = "banking, 13 classes", "trec", "sms_spam", "tweet_irony"


def figures(sheet: Sheet, draws: int) -> dict[str, float]:
    rng, found, hashes = np.random.default_rng(0), collections.defaultdict(list), sheet.hashes
    models = [sheet.learn(split, unlabelled=sheet.rows)[1] for split in sheet.examples]
    for draw in range(draws):
        examples, probabilities = sheet.examples[draw % len(models)], models[draw % len(models)]
        order, groups = rng.permutation(len(sheet.rows)), _unlike_groups(sheet, rng)
        for size in (size for size in _CHECKS if 2 * size <= len(order)):
            is_check, own = order < size, probabilities
            if is_trained := draw % _REFITS == 0:
                own = sheet.learn(examples, sheet.rows[is_check], unlabelled=sheet.rows, seed=draw)[
                    1
                ]
            labels = sheet.truth[sheet.rows] & is_check[:, None]
            flags = is_check, is_check, is_check & is_trained
            answers = sheet.target.decide(own[sheet.rows])[:2]
            given = counts.Sheet(*answers, labels, *flags, hashes[sheet.rows])
            for name, value in _counted(sheet, given, groups):
                found[f"{name}, {size}"].append(value)
                if is_trained and name in ("counts", "accuracy"):
                    found[f"{name}, trained on"].append(value)
        if draw % _REFITS == 0 and len(order) >= 200:
            for name, value in _judged(sheet, order, draw):
                found[name].append(value)
    return {name: round(float(np.mean(values)), 4) for name, values in found.items()}


def _counted(sheet: Sheet, given: counts.Sheet, groups: np.ndarray) -> Figures:
    truth, target = sheet.truth[sheet.rows], sheet.target
    whole, by_group = counts.counts(target, given, groups)
    totals = np.stack([truth[groups == group].sum(axis=0) for group in range(_GROUPS)])
    yield "counts", np.mean((whole.low <= totals.sum(0)) & (totals.sum(0) <= whole.high))
    yield "groups", np.mean((by_group.low <= totals) & (totals <= by_group.high))

    checks, rows = given.is_check.sum(), len(truth)
    for name, worth in {"width": checks, "finite width": checks / (1 - checks / rows)}.items():
        alone = [np.ptp(wilson(share, worth)) for share in truth[given.is_check].mean(axis=0)]
        yield name, np.sum(whole.high - whole.low) / (rows * np.sum(alone))

    right = is_right(truth, given.chosen).mean()
    _, low, high = counts.accuracy(target, given)
    yield "accuracy", low - 1e-9 <= right <= high + 1e-9


def _judged(sheet: Sheet, order: np.ndarray, seed: int) -> Figures:
    """Fits ten random rows a class, alone and with 100 checks, and scores the other rows.

    Half of those are its unlabelled texts, of which it is a little surer than of new ones.
    """
    if sheet.target.is_multi_label:
        return
    pool, rng = np.unique(np.concatenate(sheet.examples)), np.random.default_rng(seed)
    examples = np.concatenate([rng.permutation(pool[has])[:10] for has in sheet.truth[pool].T])
    for name, size in {"no checks": 0, "100 checks": 100}.items():
        checks, rest = sheet.rows[order < size], sheet.rows[order >= size]
        learnt, probabilities = sheet.learn(examples, checks, unlabelled=rest[::2], seed=seed)
        _, chosen, confidence = sheet.target.decide(probabilities[rest])
        truth, estimate = sheet.truth[rest], learnt.evidence.estimate(sheet.truth[examples])
        yield f"calibration error, {name}", calibration_error(is_right(truth, chosen), confidence)
        if size:
            score, (_, low, high) = is_right(truth, chosen).mean(), estimate["accuracy"].values()
        else:
            weights, (low, high) = (
                sheet.target.balance(truth, np.ones(len(rest))),
                estimate["interval"],
            )
            score = sheet.target.weighted_score(truth, chosen, weights)
        yield f"estimate, {name}", low <= score <= high


def _unlike_groups(sheet: Sheet, rng: np.random.Generator) -> np.ndarray:
    """Each class spreads over the groups in its own way: from a Dirichlet, often 5% to 50%."""
    classes = strata(sheet.truth[sheet.rows])
    shares = rng.dirichlet(np.full(_GROUPS, 2.0), classes.max() + 1)[classes]
    groups = np.sum(rng.random((len(classes), 1)) > shares.cumsum(axis=1)[:, :-1], axis=1)
    return np.r_[:_GROUPS, groups[_GROUPS:]]


def table(lines: list[dict]) -> str:
    names = list(dict.fromkeys(name for line in lines for name in line if name != "sheet"))
    means = {name: np.mean([line[name] for line in lines if name in line]) for name in names}
    rows = [["Sheet", *names], ["---", *["--:"] * len(names)]]
    for line in [*lines, {"sheet": "**Mean**", **means}]:
        rows.append([line["sheet"], *(f"{100 * line[n]:.1f}" if n in line else "" for n in names)])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--data", type=Path, required=True, help="holds banking77/train.jsonl")
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--lines", type=Path, default=Path("runs/checks.jsonl"))
    arguments = parser.parse_args()
    process.prepare()
    logging.getLogger("semix_jax").setLevel(logging.WARNING)

    path = arguments.lines
    lines = list(map(json.loads, path.read_text().splitlines())) if path.exists() else []
    for plain in [sheets.banking(arguments.data), *map(sheets.task, arguments.folders)]:
        varied = sheets.variations(plain, np.random.default_rng(0)) if plain.name in _VARIED else ()
        for sheet in (plain, *varied):
            if sheet.name not in (line["sheet"] for line in lines):
                lines.append({"sheet": sheet.name, **figures(sheet, arguments.draws)})
                atomic.write_text(path, atomic.json_lines(lines))
                print(json.dumps(lines[-1]), flush=True)
    print(table(lines))


if __name__ == "__main__":
    main()

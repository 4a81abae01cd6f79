"""Novelty, the audit, an "other" class, other languages and corrections, where the truth is known.

    python -m benchmarks.classifier.scenarios FOLDER SCENARIO [--splits N]

FOLDER is laid out as for `benchmarks.fewshot`, and `wild` beside it has the other languages.
A split's number also seeds its random choices.
`corrections` fits many times, so it takes `fast` without its fine-tuning.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import scipy.stats
from sklearn.metrics import recall_score, roc_auc_score

from benchmarks import fewshot
from semix_jax import Classifier
from semix_jax.cli import process
from semix_jax.data import tables
from semix_jax.results.scores import calibration_error

Figures = Iterator[tuple[str, float]]
_WITHHELD, _SPOILT = 20, 0.1
_NAMED, _OTHERS, _NEW_OTHERS = 12, 40, 100
_LOOP_TASKS = "sst2", "trec", "subj", "amazon_counterfactual", "sst1"
_TOPICS = {"World": "politics", "Sports": "sports", "Sci/Tech": "science/technology"}
_REQUESTS = {  # Model-written and model-labelled.
    "cookbook": "how do I cook braised pork; a recipe for tomato soup; what goes into dumplings; "
    "how to steam a fish; teach me to make fried rice; how long should noodles boil",
    "weather": "will it rain tomorrow; what is the weather today; how cold is it outside; "
    "the forecast for this weekend; is it sunny in the south; do I need an umbrella",
    "train": "trains to the capital tomorrow; book me a rail ticket; when is the next express; "
    "is there a night train north; the railway timetable; how much is a sleeper berth",
    "music": "play a song; I want to hear some jazz; put on my playlist; find that new album; "
    "something by a rock band; let me listen to piano pieces",
}


def novelty(folder: Path, split: int) -> Figures:
    texts, labels = _read(folder / "banking77", f"train_{split}")
    new, truth = _read(folder / "banking77", "eval")
    questions, _ = _read(folder / "trec", "eval")
    model = Classifier("fast").fit(texts, labels)
    is_question = np.arange(len(new) + len(questions)) >= len(new)
    yield "AUROC against TREC", roc_auc_score(is_question, model.novelty([*new, *questions]))
    answers = model.predict(questions, abstain=True)
    yield "TREC questions with no label", np.mean([label is None for label in answers])

    withheld = np.random.default_rng(split).choice(np.unique(labels), _WITHHELD, replace=False)
    is_kept = ~np.isin(labels, withheld)
    model.fit(texts[is_kept], labels[is_kept])
    yield "AUROC of withheld classes", roc_auc_score(np.isin(truth, withheld), model.novelty(new))


def audit(folder: Path, split: int) -> Figures:
    texts, truth = _read(folder / "banking77", f"train_{split}")
    rng, labels = np.random.default_rng(split), truth.copy()
    spoilt = rng.choice(len(truth), round(_SPOILT * len(truth)), replace=False)
    for row in spoilt:
        labels[row] = rng.choice(np.setdiff1d(truth, truth[row]))
    top = Classifier("fast").audit(texts, labels)[: len(spoilt)]
    caught = [found for found in top if found["row"] - 1 in spoilt]
    yield "changed rows in the top tenth", len(caught) / len(spoilt)
    is_mended = [found["suggested"] == truth[found["row"] - 1] for found in caught]
    yield "of those, suggested the true label", np.mean(is_mended)


def other(folder: Path, split: int) -> Figures:
    """Twelve classes keep their names, and a sample of the rest is called "other"."""
    rng = np.random.default_rng(split)
    parts = [_read(folder / "banking77", name) for name in (f"train_{split}", "eval")]
    named, kept = rng.choice(np.unique(parts[0][1]), _NAMED, replace=False), []
    for (texts, labels), count in zip(parts, (_OTHERS, _NEW_OTHERS), strict=True):
        is_named = np.isin(labels, named)
        rows = np.r_[np.flatnonzero(is_named), rng.choice(np.flatnonzero(~is_named), count, False)]
        kept.append((texts[rows], np.where(is_named, labels, "other")[rows]))
    (texts, labels), (new, truth) = kept
    model = Classifier("fast").fit(texts, labels)
    is_right = model.predict(new) == truth
    yield "recall of other", is_right[truth == "other"].mean()
    yield "accuracy on the named classes", is_right[truth != "other"].mean()
    yield "recall of its own rows", np.mean(model.predict(texts[labels == "other"]) == "other")


def languages(folder: Path, split: int) -> Figures:
    """English models meet Russian topics and Chinese requests of their own classes."""
    news, topics = _read(folder / "ag_news", f"train_{split}")
    is_kept = np.isin(topics, [*_TOPICS])
    requests = [(text, name) for name, own in _REQUESTS.items() for text in own.split("; ")]
    fits = {
        "sib200_ru": (news[is_kept], [_TOPICS[topic] for topic in topics[is_kept]]),
        "smp_intents_zh": tuple(zip(*requests, strict=True)),
    }
    for task, examples in fits.items():
        model, (texts, truth) = (
            Classifier("fast", split).fit(*examples),
            _read(folder.parent / "wild" / task, "eval"),
        )
        is_known = np.isin(truth, model.classes_)
        confidence = model.predict_proba(texts[is_known]).max(axis=1).mean()
        yield f"{task} confidence", confidence
        yield (
            f"{task} confidence - accuracy",
            confidence - model.score(texts[is_known], truth[is_known]),
        )


def corrections(folder: Path, split: int) -> Figures:
    """Twice, ten of the pool's mistakes are corrected and the model is fitted again."""
    for _, model, (texts, labels), (pool, truth), (new, answers) in _loops(folder, split):
        first = len(texts)
        yield from _trust(model, new, answers, "before")
        for _ in range(2):
            wrong = np.flatnonzero((model.predict(pool) != truth) & ~np.isin(pool, texts))[:10]
            texts, labels = [*texts, *pool[wrong]], [*labels, *truth[wrong]]
            model.fit(texts, labels, unlabelled=pool, picked=np.arange(len(texts)) >= first)
        yield from _trust(model, new, answers, "after")


def _trust(model: Classifier, texts: np.ndarray, truth: np.ndarray, when: str) -> Figures:
    probabilities = model.predict_proba(texts)
    predicted = model.classes_[probabilities.argmax(axis=1)]
    balanced = recall_score(truth, predicted, average="macro")
    yield f"balanced accuracy {when}", balanced
    yield f"error of the estimate {when}", abs(model.estimate_["balanced_accuracy"] - balanced)
    yield f"calibration error {when}", calibration_error(predicted == truth, probabilities.max(1))


def _loops(folder: Path, split: int) -> Iterator[tuple]:
    """One random half of the evaluation rows is the unlabelled pool, and the other half scores."""
    for task in _LOOP_TASKS:
        train, (new, truth) = _read(folder / task, f"train_{split}"), _read(folder / task, "eval")
        halves = np.array_split(np.random.default_rng(split).permutation(len(new)), 2)
        pool, scoring = ((new[rows], truth[rows]) for rows in halves)
        yield task, Classifier("frozen").fit(*train, unlabelled=pool[0]), train, pool, scoring


def _read(folder: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    rows = tables.read(folder / f"{name}.jsonl", tables.Hints()).rows
    return np.array([row.text[0] for row in rows]), np.array([row.label for row in rows])


def main() -> None:
    scenarios = {each.__name__: each for each in (novelty, audit, other, languages, corrections)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("scenario", choices=scenarios)
    parser.add_argument("--splits", type=int, default=5)
    arguments = parser.parse_args()
    process.prepare()
    fewshot.add_presets()
    figures: dict[str, list[float]] = {}
    for split in range(arguments.splits):
        for name, value in scenarios[arguments.scenario](arguments.folder, split):
            figures.setdefault(name, []).append(value)
            print(json.dumps({"split": split, name: value}), flush=True)
    for name, values in figures.items():
        half = scipy.stats.t.ppf(0.975, len(values) - 1) * scipy.stats.sem(values)
        print(f"{name}: {100 * np.mean(values):.1f} ± {100 * half:.1f} (95% interval)")


if __name__ == "__main__":
    main()

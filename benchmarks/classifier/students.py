"""How near the student of `accurate` comes to its teacher, once it is exported in int8.

    python -m benchmarks.classifier.students OUT FOLDER/TASK ... --texts DATA [--layers N]

The folders are those of `benchmarks.fewshot`. The teacher learns from the first split and 2,000
unlabelled texts, and the student from the same texts. OUT keeps the models, so the command goes on
after a stop.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from benchmarks.classifier.tasks import Task
from semix_jax.classifier import fit
from semix_jax.classifier.model import storage
from semix_jax.classifier.model.settings import ABSTAIN_RATE, Settings
from semix_jax.classifier.ship import distill, export, standalone
from semix_jax.cli import process
from semix_jax.data import pool
from semix_jax.data.examples import Examples
from semix_jax.results import evaluation
from semix_jax.runtime import atomic

_TEXTS, _ROWS = 2000, 500


def scores(task: Task, out: Path, layers: int | None) -> dict[str, float]:
    name, train = f"student-{layers or 'chosen'}", task.train(0)
    texts = task.unlabelled(train)[:_TEXTS]
    if (kept := out / f"{name}.json").exists():
        return json.loads(kept.read_bytes())
    if not (out / "teacher").exists():
        fitted = fit.fit(train, Settings(), None, pool.sample(texts, train, 0))
        storage.save(fitted, out / "teacher", overwrite=False)
    teacher, shipped = storage.load(out / "teacher"), out / f"{name}-int8"
    student = distill.distill(teacher, pool.draw(enumerate(texts, 1), 0, _TEXTS), layers=layers)
    storage.save(student, out / name, overwrite=True)
    size = export.export(student, shipped, True, True, ABSTAIN_RATE, [])["megabytes"]

    target, rows = teacher.target, Examples.of(task.eval, teacher.target, task.name)
    answers = standalone.Classifier(shipped).predict(rows.texts)
    found = {
        "Teacher": teacher.read(rows.texts)[0],
        "Student": student.read(rows.texts)[0],
        "In int8": target.decide(np.array([[*a["probabilities"].values()] for a in answers])),
    }
    reports = {who: evaluation.report(target, rows.targets, own) for who, own in found.items()}
    figures = {who: report["accuracy"] for who, report in reports.items()}
    figures["Agreement"] = target.scores(found["Teacher"].chosen, found["In int8"].chosen)[
        "accuracy"
    ]
    figures["As reported"] = student.teacher["agreement"]
    figures |= {f"ECE, {who.lower()}": reports[who]["ece"] for who in ("Teacher", "In int8")}
    figures = {column: 100 * share for column, share in figures.items()} | {"MB": size}
    figures["Layers"] = student.members[0].reader.encoder.config["num_hidden_layers"]
    atomic.write_json(kept, figures)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--texts", type=Path, help="the folder DATA")
    parser.add_argument("--layers", type=int)
    arguments = parser.parse_args()
    process.prepare()
    found = {}
    for folder in arguments.folders:
        task = Task(folder, arguments.texts, _ROWS)
        found[folder.name] = scores(task, arguments.out / folder.name, arguments.layers)
    columns = list(found[folder.name])
    found["**Mean**"] = {c: np.mean([own[c] for own in found.values()]) for c in columns}
    print(f"| Task | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, own in found.items():
        print(f"| {name} | {' | '.join(f'{own[column]:.1f}' for column in columns)} |")


if __name__ == "__main__":
    main()

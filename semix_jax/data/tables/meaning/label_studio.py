"""Label Studio's full JSON export. Its CSV and JSON-MIN exports are ordinary tables."""

from collections.abc import Iterable
from typing import Any

from semix_jax.data.tables import table
from semix_jax.data.tables.hints import Hints
from semix_jax.data.tables.meaning.label_cells import chosen_in
from semix_jax.data.tables.meaning.votes import majority
from semix_jax.errors import UsageError

_Choices = dict[str, list[Any]]  # By the name of the question.


def is_task(record: Any) -> bool:
    if not isinstance(record, dict) or not isinstance(record.get("data"), dict):
        return False
    return "text" not in record and ("annotations" in record or "completions" in record)


def read(tasks: Iterable[tuple[int, Any]], hints: Hints) -> table.Table:
    """Gives a column to each field of the tasks' data, and one to each question."""
    records = []
    for number, task in tasks:
        try:
            records.append((number, {**task["data"]}, _answers(task)))
        except (AttributeError, KeyError, TypeError) as error:
            raise UsageError(f"row {number} is not a Label Studio task. Export again.") from error
    questions = sorted({name for *_, answers in records for each in answers for name in each})
    if hints.labelled and not questions and not hints.label:
        raise UsageError("no task has an annotation with choices. Label some tasks of each class.")

    rows = [
        (number, data | {q: majority([each.get(q, []) for each in answers]) for q in questions})
        for number, data, answers in records
    ]
    found = table.of_records(lambda: rows)
    return found._replace(labels=[found.header.index(name) for name in questions])


def _answers(task: dict[str, Any]) -> list[_Choices]:
    """Returns the choices of each annotation that counts. A model's predictions never do."""
    annotations = task.get("annotations") or task.get("completions") or []
    done = [each for each in annotations if not (each.get("was_cancelled") or each.get("skipped"))]
    answers = []
    for annotation in [each for each in done if each.get("ground_truth")] or done:
        choices: _Choices = {}
        for result in annotation["result"]:
            if chosen := chosen_in(result.get("value", {})):
                choices.setdefault(str(result["from_name"]), []).extend(chosen)
        answers.append(choices)
    return answers

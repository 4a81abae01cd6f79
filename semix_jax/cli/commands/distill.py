"""`semix distill`."""

import argparse
import logging

from semix_jax.classifier.model import storage, summary
from semix_jax.cli import process, reading
from semix_jax.errors import UsageError

_log = logging.getLogger(__name__)


def run(arguments: argparse.Namespace) -> None:
    process.prepare()
    from semix_jax.classifier.ship import distill  # It starts JAX.

    if arguments.out.resolve() == arguments.model.resolve():
        raise UsageError(f"{arguments.out} is the teacher. Choose a new folder for the student.")
    storage.check_destination(arguments.out, arguments.overwrite)
    teacher = storage.load(arguments.model)
    numbered = reading.drawn(arguments, arguments.texts, teacher, distill.MOST_TEXTS)
    student = distill.distill(teacher, numbered, arguments.encoder, arguments.layers)
    storage.save(student, arguments.out, arguments.overwrite)
    _log.info("Learnt from %d texts. The student is in %s.", len(numbered), arguments.out)
    assert student.teacher is not None
    print(summary.of_student(student.teacher))

"""Sheets of the demo's texts, and a person who labels them."""

import datetime
import time

from semix_jax.data.labels import text_hash
from semix_jax.data.tables.writing import writer
from semix_jax.page import edits
from semix_jax.page.labels import Offered, Status
from tests.support import tiny

_TRAIN = tiny.DEMO.train
TRUTH = dict(zip(tiny.SENTENCES, _TRAIN.target.decode(_TRAIN.targets), strict=True))


def write_tickets(path, labelled=0):
    """Writes 60 rows: 31 of January, 28 of February and one of March."""
    start = datetime.date(2026, 1, 1)
    rows = [
        [1001 + at, str(start + datetime.timedelta(at)), text, label if at < labelled else None]
        for at, (text, label) in enumerate(TRUTH.items())
    ]
    width = 4 if labelled else 3
    writer.write(path, ["Ticket", "Date", "Message", "Category"][:width], (r[:width] for r in rows))
    return path


def key(text):
    return text_hash((text,))


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def label(project, text, *classes, status=Status.LABELLED, offered=Offered.SEARCH):
    project.change(edits.answer, [key(text)], status, offered, classes)


def answer_checks(project, count):
    for _ in range(count):
        (text,) = project.offer(only_checks=True)["text"]
        label(project, text, TRUTH[text], offered=Offered.CHECK)


def fitted(project):
    vectors = project.reading.vectors
    until(lambda: vectors.is_complete or vectors.problem)
    assert not vectors.problem
    project.reading.model.refresh()
    return project.reading.model.fresh()


def labels_in(project):
    source, labels = project.reading.source, project.file.labels
    return {source.text(k)[0]: labels.labelling(k) for k in source.first if labels.is_given(k)}


def finished(project, suffix=".csv", preset=None):
    fitted(project)
    project.finish(suffix, preset)
    until(lambda: project.job.state != "running")
    assert project.job.state == "done", project.job.message
    return project.job.workbook

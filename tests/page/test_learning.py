"""What the quick model offers, finds and counts."""

import threading

import numpy as np

from semix_jax.page import browsing, edits, quick_model
from semix_jax.page.background import Latest
from semix_jax.page.labels import Offered, Status
from tests.support import labelling
from tests.support.labelling import TRUTH, answer_checks, fitted, key, label, until

TEXTS = list(TRUTH)


def test_every_fourth_offer_is_a_check_that_shows_no_guess(tickets, open_project):
    answer_checks(project := open_project(tickets), 10)
    fitted(project)
    offers = []
    for _ in range(8):
        offers.append(offer := project.offer())
        label(project, offer["text"][0], TRUTH[offer["text"][0]], offered=offer["offered"])
    assert [own["offered"] for own in offers] == ["pick", "pick", "pick", "check"] * 2
    assert [bool(own["guess"]) for own in offers] == [True, True, True, False] * 2
    chances = [own["chance"] for own in offers[0]["guess"]]
    assert chances == sorted(chances, reverse=True) and np.isclose(sum(chances), 1)


def test_a_skipped_text_comes_back_only_as_a_check(tickets, open_project):
    answer_checks(project := open_project(tickets), 10)
    fitted(project)
    (skipped,) = project.offer()["text"]
    label(project, skipped, status=Status.SKIPPED, offered=Offered.PICK)
    assert key(skipped) not in fitted(project).picks
    while (offer := project.offer(only_checks=True))["text"] != (skipped,):
        answer_checks(project, 1)
    assert offer["offered"] == "check"


def test_cannot_tell_is_a_check_that_is_counted_and_never_learnt(tickets, open_project):
    answer_checks(project := open_project(tickets), 29)
    text = project.offer(only_checks=True)["text"][0]
    label(project, text, status=Status.UNCLEAR, offered=Offered.CHECK)
    model = fitted(project)
    found = model.count()
    assert model.size == 29 and "cannot tell" not in model.ensemble.target.classes
    assert found["checked"] == 30
    assert found["counts"][-1]["label"] == "cannot tell" and found["counts"][-1]["low"] >= 1
    assert round(sum(own["estimate"] for own in found["counts"])) == 60
    project.reading.figures.fresh()
    assert project.status()["figures"]["accuracy"] == found["accuracy"]


def test_names_alone_give_suggestions(tickets, open_project):
    project = open_project(tickets)
    for name in ("refund", "password"):
        assert fitted(project) is None
        project.change(edits.create, name)
    model = fitted(project)
    assert model.size == 0 and {own["id"] for own in model.guess(key(TEXTS[0]))} == {1, 2}


def test_under_a_limit_every_class_and_the_pages_answers_come_first(
    tmp_path, open_project, no_encoder
):
    project = open_project(labelling.write_tickets(tmp_path / "a.csv", labelled=50))
    for text in TEXTS[50:53]:
        label(project, text, "billing")
    rows = quick_model.training_rows(project.reading.source, project.file.labels, most=7)
    assert len(rows) == 7 and {row.label for row in rows} == set(TRUTH.values())
    assert {row.text[0] for row in rows} >= set(TEXTS[50:53])


def test_the_wrong_label_is_doubted_most_and_no_check_is(tmp_path, open_project):
    lines = [f"{a} {b}" for a in ("refund refund", "password password") for b in TEXTS[0].split()]
    (path := tmp_path / "a.txt").write_text("\n".join(lines))
    project, wrong = open_project(path), lines[3]
    source = project.reading.source
    first, second = (source.rows[at].text[0] for at in source.drawn[:2])
    assert wrong not in (first, second)
    for text in sorted({*lines} - {second}):
        label(project, text, "password" if text == wrong else text.split()[0])
    model, labels = fitted(project), project.file.labels
    rows = browsing.review(source, labels, model, None, None, "", True, 99)["rows"]
    assert rows[0]["text"] == (wrong,) and rows[0]["likelier"] == [labels.named("refund")]
    assert [(row["text"], row["doubt"]) for row in rows if row["check"]] == [((first,), None)]


def test_a_search_in_chunks_is_the_plain_one(tickets, open_project, monkeypatch):
    answer_checks(project := open_project(tickets), 10)
    model, vectors = fitted(project), project.reading.vectors
    texts = vectors.ready
    monkeypatch.setattr(browsing, "_VECTORS_AT_ONCE", 7)
    points = vectors.of(texts)[:, 0]
    cosines = points @ points[0] / np.linalg.norm(points, axis=1)
    found = browsing.alike(vectors, texts, vectors.of(texts[:1]), 5)
    assert found == [texts[at] for at in np.argsort(-cosines)[:5]]
    for text, answer in model.labels.answers.items():
        assert text in browsing.likely(vectors, texts, model, answer.classes[0], 12)


def test_answers_are_saved_though_the_encoder_fails(tickets, open_project, tmp_path):
    project = open_project(tickets, encoder=str(tmp_path / "missing"))
    assert "missing" in until(lambda: project.status()["encoding"]["problem"])
    answer_checks(project, 3)
    assert project.status()["checked"] == 3


def test_requests_during_a_run_share_the_next():
    started, release, runs = threading.Event(), threading.Event(), []

    def work():
        started.set()
        release.wait()
        runs.append(len(runs))
        return runs[-1]

    (latest := Latest(work)).refresh()
    started.wait()
    for _ in range(5):
        latest.refresh()
    release.set()
    assert latest.fresh() == 1 and runs == [0, 1] and not latest.is_busy

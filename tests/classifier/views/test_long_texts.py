import numpy as np
import pytest

from semix_jax import Classifier
from semix_jax.data.tokenization import windows
from tests.support import tiny

pytestmark = pytest.mark.usefixtures("one_device")
TITLES = ["my card was charged twice", "where is my order today"]


def reports(count, seed, layout):
    rng, labels = np.random.default_rng(seed), np.arange(count) % 2
    bodies = [" ".join(rng.choice(tiny.SENTENCES, 12)) for _ in labels]
    words = rng.choice(["please", "the", "and", "it"], (count, 2))
    titles = [" ".join([TITLES[label], *own]) for label, own in zip(labels, words, strict=True)]
    return [layout.format(title=t, body=b) for t, b in zip(titles, bodies, strict=True)], labels


def parts(model):
    return [member.reader.parts for member in model._ensemble.members]


def test_excerpts():
    text = ("Hi team,\nIt broke. It was fine before\nTraceback " + "x" * 900 + ". Regards to all.",)
    assert windows.excerpt(text, "opening") == ("Hi team,\nIt broke.",)
    assert windows.excerpt(text, "first_line") == ("Hi team,\nIt broke. It was fine before",)
    assert windows.excerpt(text, "start") == (text[0][:600],)
    assert windows.excerpt(text, "ending") == ("Regards to all.",)
    assert windows.excerpt(text, "whole") == text
    assert all(windows.excerpt(("",), part) == ("",) for part in windows.EXCERPTS)


def test_a_title_that_tells_the_class_is_read_and_tuned_on(bag_of_words, caplog, tmp_path):
    model = Classifier("fast", encoder=bag_of_words).fit(*reports(24, 0, "{title}\n\n{body}"))
    assert parts(model)[0] == ("first_line",) and "truncated" not in caplog.text
    model.save(tmp_path)
    assert Classifier.load(tmp_path).score(*reports(40, 1, "{title}\n\n{body}")) == 1


def test_an_ending_that_tells_the_class_is_never_dropped_for_the_start(bag_of_words):
    model = Classifier("fast", encoder=bag_of_words).fit(*reports(150, 0, "{body}\n{title}"))
    assert parts(model) == [("whole", "opening", "ending")]
    assert model.score(*reports(40, 1, "{body}\n{title}")) == 1

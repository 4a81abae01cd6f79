import numpy as np
import pytest

from semix_jax.results import counts, evaluation, page
from semix_jax.targets import SingleLabel
from tests.support import tiny

MARKUP = (
    """"'></td></title><img src=x onerror="document.title=1"><script>alert(1)</script>{{ 7 }}"""
)


def opened(browser, path, texts, truth, probabilities, classes):
    """Returns the page on a phone's screen, and the addresses that it asked for."""
    examples, numbers = tiny.examples(truth, texts), range(2, len(texts) + 2)
    prediction = (target := SingleLabel(tuple(classes))).decide(probabilities)
    report = evaluation.report(target, examples.targets, prediction)
    path.write_text(page.render(MARKUP, report, examples, numbers, prediction), "utf-8")
    tab, requests = browser.new_page(viewport={"width": 400, "height": 800}, offline=True), []
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(path.as_uri())
    return tab, requests


def test_coverage_by_hand():
    points = page.coverage(np.array([True, False, True, True]), np.array([0.9, 0.8, 0.7, 0.6]))
    expected = [(0.25, 1, 0.9), (0.5, 1 / 2, 0.8), (0.75, 2 / 3, 0.7), (1, 3 / 4, 0.6)]
    np.testing.assert_allclose(points, expected)


@pytest.mark.full
def test_a_browser_shows_users_text_as_text(browser, tmp_path):
    texts = [("fine", "too"), ("nearly", "right"), (MARKUP, "שלום"), ("x" * 9000, "")]
    probabilities = np.array([[0.9, 0.1], [0.6, 0.4], [0.8, 0.2], [0.3, 0.7]])
    path = tmp_path / "report.html"
    tab, requests = opened(browser, path, texts, [0, 1, 1, 0], probabilities, [MARKUP, "b"])

    assert requests == [path.as_uri()]
    assert tab.locator("img, script").count() == 0
    assert tab.title() == tab.inner_text("h1") == MARKUP
    assert tab.locator("#confusion td").all_inner_texts() == ["1", "1", "2", ""]
    worst = tab.locator("#mistakes tbody tr").first.locator("td").all_inner_texts()
    assert worst == ["4", f"{MARKUP}\nשלום", "b", MARKUP, "80.0%"]
    assert tab.evaluate("document.documentElement.scrollWidth") <= 400
    # From least sure to surest, only the last row is right.
    dots = [dot.bounding_box() for dot in tab.locator("#reliability circle").all()]
    assert dots[0]["x"] < dots[1]["x"] < dots[2]["x"] < dots[3]["x"]
    assert dots[3]["y"] < dots[2]["y"] == dots[0]["y"]
    assert tab.locator("#coverage circle").count() == 4


@pytest.mark.full
def test_many_classes_show_those_most_confused(browser, tmp_path):
    truth, predicted = [*range(300), 298], [*range(300), 299]
    arguments = [("a",)] * 301, truth, np.eye(300)[predicted], [f"c{n}" for n in range(300)]
    tab, _ = opened(browser, tmp_path / "report.html", *arguments)
    names = tab.locator("#confusion tbody bdi").all_inner_texts()
    assert (len(names), names[-2:]) == (20, ["c298", "c299"])


@pytest.mark.full
def test_the_page_of_counts_draws_each_interval_and_shows_names_as_text(browser, tmp_path):
    figures = {"rows": 100, "predicted": 9, "estimate": 20.0, "low": 10, "high": 40, "share": 0.2}
    found = {"rows": 100, "labelled": 30, "checked": 30, "checks_to_halve": 34}
    found["accuracy"] = {"estimate": 0.9, "low": 0.8, "high": 0.95}
    found["counts"] = [{"group": group, "label": MARKUP, **figures} for group in (None, MARKUP, "")]
    counts.write(path := tmp_path / "counts.html", found, MARKUP, MARKUP)
    (tab := browser.new_page(offline=True)).goto(path.as_uri())
    assert tab.locator("img, script").count() == 0
    assert tab.locator("tbody th").all_inner_texts() == [MARKUP, MARKUP, "(blank)"]
    bar, whisker = (
        tab.locator(f"svg {name}").first.evaluate("e => e.getBBox().width")
        for name in ("rect", "path")
    )
    assert (bar, whisker) == (50, 75)

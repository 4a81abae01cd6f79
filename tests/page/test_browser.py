"""The page in Chromium."""

import contextlib
import json
import os
import signal
import subprocess
import sys

import openpyxl
import pytest

from semix_jax.cli import semix
from semix_jax.data.tables.writing import writer
from tests.support import labelling
from tests.support.labelling import TRUTH, fitted, labels_in

api = pytest.importorskip("playwright.sync_api")
axe = pytest.importorskip("axe_playwright_python.sync_playwright")
pytestmark, expect = pytest.mark.full, api.expect
expect.set_options(timeout=60_000)

MARKUP = """"'></p><img src=x onerror="document.title=1"><script>alert(1)</script>"""
TEXTS = list(TRUTH)


@pytest.fixture
def tab(browser):
    """Fails the test if a script does, or if anything is asked of another host."""
    with contextlib.closing(browser.new_context()) as context:
        faults, requests = [], []
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda request: requests.append(request.url))
        context.set_default_timeout(30_000)
        yield context.new_page()
    assert not faults and all(url.startswith("http://127.0.0.1:") for url in requests)


@pytest.fixture
def start(tmp_path, pytestconfig, bag_of_words):
    """Runs the command, and returns its process and the address that it prints."""
    (cache := tmp_path / "cache/semix_jax").mkdir(parents=True, mode=0o700)
    (graphs := pytestconfig.rootpath / ".pytest_cache/graphs").mkdir(exist_ok=True)
    (cache / "graphs").symlink_to(graphs)
    environment = os.environ | {"XDG_CACHE_HOME": str(cache.parent)}
    with contextlib.ExitStack() as stack:

        def start(path):
            command = [sys.executable, "-m", "semix_jax", "label", path, "--no_browser"]
            command += ["--encoder", bag_of_words]
            process = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
            stack.callback(stack.enter_context(process).kill)
            return process, process.stdout.readline().strip()

        yield start


def address(served):
    app, port = served
    return f"http://127.0.0.1:{port}/{app.secret}/"


def go(tab, screen):
    tab.get_by_role("link", name=screen, exact=True).click()
    expect(tab.locator("h1")).to_have_text(screen)


def offered(tab):
    return tab.locator(".passage .text").inner_text()


def press(tab, *keys, name=""):
    """Types a name and presses keys, and waits for the next text."""
    text = offered(tab)
    tab.keyboard.type(name)
    for key in keys:
        tab.keyboard.press(key)
    expect(tab.locator(".passage .text")).not_to_have_text(text)
    return text


def answer(tab):
    return press(tab, "Enter", name=TRUTH[offered(tab)])


def check_access(tab):
    found = axe.Axe().run(tab).response["violations"]
    assert [(own["id"], own["nodes"][0]["html"]) for own in found] == []
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_from_no_labels_through_a_kill_to_a_workbook_and_a_model(tab, start, tmp_path, capsys):
    path = labelling.write_tickets(tmp_path / "tickets.xlsx")
    before, (process, url) = path.read_bytes(), start(path)
    assert tab.goto(url.rsplit("/", 2)[0]).status == 403
    tab.goto(url + "#label")
    given = {text: TRUTH[text] for text in (answer(tab) for _ in range(12))}
    process.kill()
    expect(tab.get_by_role("alert")).to_contain_text("Run `semix label` again")

    process, url = start(path)
    tab.goto(url)
    expect(tab.locator(".tally")).to_contain_text("12 of 60")
    go(tab, "Groups")
    group = tab.locator(".group:has(form)").first
    boxes = group.locator("li:has(:enabled)")
    text = boxes.first.locator(".text").inner_text()
    for box in boxes.locator("input").all()[1:]:
        box.uncheck()
    group.get_by_role("combobox").fill(given.setdefault(text, TRUTH[text]))
    tab.keyboard.press("Enter")
    expect(tab.locator(".group.done .chip")).to_have_text(TRUTH[text])

    go(tab, "Label")
    tab.get_by_label("Offer only random checks").check()
    expect(tab.locator(".offer")).to_be_focused()
    given[press(tab, "0")] = "cannot tell"
    given |= {text: TRUTH[text] for text in (answer(tab) for _ in range(20))}
    expect(tab.locator(".side")).to_contain_text("The quick model, fitted to 33 labels")
    checks = int(tab.locator(".tally dd").nth(1).inner_text())

    go(tab, "Finish")
    tab.get_by_label("Preset").select_option("fast")
    tab.get_by_role("button", name="Fit and save").click()
    tab.get_by_role("button", name="Cancel").click()
    expect(tab.get_by_role("heading", name="Cancelled")).to_be_visible()
    assert not list(tmp_path.glob("*tickets-*"))
    tab.get_by_role("button", name="Fit and save").click()
    with tab.expect_download(timeout=300_000) as download:
        tab.get_by_role("link", name="Download").click(timeout=300_000)
    copy = tmp_path / "tickets-labelled.xlsx"
    assert download.value.path().read_bytes() == copy.read_bytes()
    process.send_signal(signal.SIGTERM)
    assert process.wait() == 143 and path.read_bytes() == before
    assert [own.name for own in tmp_path.glob("*.sqlite*")] == ["tickets.xlsx.labels.sqlite"]

    header, *rows = openpyxl.load_workbook(copy).active.values
    rows = [dict(zip(header, row, strict=True)) for row in rows]
    assert {row["Message"]: row["label"] for row in rows if row["label"]} == given
    assert all(row["final_label"] == (row["label"] or row["predicted_label"]) for row in rows)
    assert {row["predicted_label"] for row in rows} <= set(TRUTH.values())
    semix.main(["count", str(tmp_path / "tickets-model"), str(copy), "--json"])
    assert json.loads(capsys.readouterr().out)["checked"] == checks >= 33


def test_keys_undo_a_split_and_a_second_tab(tab, tmp_path, open_project, serve):
    project = open_project(labelling.write_tickets(tmp_path / "tickets.csv", labelled=15))
    before, _ = labels_in(project), fitted(project)
    tab.goto(url := address(serve(project)))
    expect(tab.locator(".badge")).to_have_text("Random check")
    expect(tab.locator(".chance")).to_have_count(0)
    tab.keyboard.press("ArrowRight")
    expect(tab.get_by_role("alert")).to_contain_text("cannot be skipped")
    check = answer(tab)

    expect(tab.locator(".badge")).to_have_text("Picked by the model")
    second = tab.locator(".choice bdi").nth(1).inner_text()
    pick = press(tab, "2")
    assert labels_in(project) == before | {check: TRUTH[check], pick: second}
    press(tab, "Control+z")
    expect(tab.locator(".passage .text")).to_have_text(pick)
    assert press(tab, "ArrowRight") == pick and pick not in labels_in(project)

    (other := tab.context.new_page()).goto(url + "#classes")
    other.get_by_label("Split billing").click()
    other.get_by_label("Part 2").fill("refunds")
    billing = {text for text, label in labels_in(project).items() if label == "billing"}
    other.keyboard.press("Enter")
    expect(tab.locator(".badge")).to_have_text("From a split")
    assert tab.locator(".choice bdi").all_inner_texts()[:2] == ["billing", "refunds"]
    assert {press(tab, "2") for _ in billing} == billing
    assert {text for text, label in labels_in(project).items() if label == "refunds"} == billing
    expect(other.locator(".tally")).to_contain_text("16 of 60")


def test_review_reports_a_failed_request(tab, tickets, no_encoder, open_project, serve):
    tab.route("**/api/review*", lambda route: route.fulfill(status=500, json={"problem": "Full."}))
    tab.goto(address(serve(open_project(tickets))) + "#review")
    expect(tab.get_by_role("alert")).to_have_text("Full.")


def test_every_screen_is_accessible_and_keeps_text_as_text(tab, tmp_path, open_project, serve):
    texts = [MARKUP, "החבילה שלי לא הגיעה", "x" * 3000, *TEXTS[:37]]
    labels = [MARKUP, "משלוח"] * 20
    rows = ([t, TEXTS[0], MARKUP, labels[at] * (at >= 10)] for at, t in enumerate(texts))
    writer.write(path := tmp_path / "a.csv", ["What happened", "Our answer", MARKUP, "Team"], rows)
    tab.goto(address(serve(project := open_project(path))))
    tab.get_by_label("The first row holds the names").check()
    for column, role in enumerate(["text", "", "", "label"], 1):
        tab.get_by_label(f"The role of {column}").select_option(role)
    check_access(tab)
    tab.get_by_role("button", name="Read these columns").click()
    expect(tab.locator(".choice")).to_have_count(2)
    assert fitted(project)

    def look(marker):
        tab.locator(marker).first.wait_for()
        check_access(tab)
        assert tab.locator("main img, main script, dialog img, footer img").count() == 0

    go(tab, "Classes")
    tab.get_by_label("A text can have several labels").click()
    expect(tab.locator("#saved")).to_contain_text("several labels")
    look(".rows")
    go(tab, "Groups")
    look(".group")
    go(tab, "Find")
    tab.get_by_label("By").select_option("words")
    tab.get_by_label("Search for").fill("החבילה")
    tab.keyboard.press("Enter")
    expect(tab.locator(".rows .text")).to_have_css("direction", "rtl")
    tab.get_by_role("button", name="More like this").click()
    tab.get_by_label("All 10 shown").check()
    assert MARKUP in tab.locator(".rows .text").all_inner_texts()
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.emulate_media(color_scheme="dark")
    look(".rows")
    tab.get_by_role("button", name="Label 10 texts").click()
    look("dialog")
    for key in ("1", "n", "Enter", "Enter"):
        tab.keyboard.press(key)
    expect(tab.locator("#saved")).to_contain_text("10 texts")
    assert labels_in(project)[MARKUP] == (MARKUP, "n")
    tab.keyboard.press("Control+z")
    expect(tab.locator(".rows li")).to_have_count(10)

    go(tab, "Review")
    look(".rows")
    go(tab, "Counts")
    tab.get_by_label("Also count by").select_option(MARKUP)
    look("details .chart")
    go(tab, "Finish")
    look(".options")
    go(tab, "Label")
    look(".choice")
    tab.emulate_media(color_scheme="light")
    look(".choice")
    assert tab.title() == "a.csv · semix"

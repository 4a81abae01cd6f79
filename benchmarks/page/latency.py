"""How soon the page follows a key, in Chromium, and how long a large sheet takes to open.

    python -m benchmarks.page.latency DATA [--rows 20000] [--encoder NAME] [--only_open]

The texts are Banking77's, made distinct by a number. A person presses a key each second, first
while the texts are being read and then after that. The sheet starts with 200 labels in 13 classes.
"""

import argparse
import itertools
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks.classifier import sheets
from semix_jax.data.tables.writing import writer

KEYS, LABELS, CLASSES = 25, 200, 13
# Times a key up to the frame that shows the next text.
_STOPWATCH = """() => {
  const card = document.querySelector(".offer");
  window.timed = new Promise((resolve) => addEventListener("keydown", ({ timeStamp }) => {
    new MutationObserver(() => requestAnimationFrame(() => resolve(performance.now() - timeStamp)))
      .observe(card, { childList: true });
  }, { once: true, capture: true }));
}"""


def write_sheet(path: Path, data: Path, size: int) -> None:
    rows = sheets.shuffled(sheets.read(data / "banking77/train.jsonl"))
    rows = itertools.cycle([row for row in rows if row.label < CLASSES])
    lines = (
        [f"{row.text[0]} ({number})", row.label if number < LABELS else None]
        for number, row in zip(range(size), rows, strict=False)
    )
    writer.write(path, ["text", "label"], lines)


def wait(tab: Page, condition: Callable[[dict[str, Any]], Any], pause: float) -> dict[str, Any]:
    while not condition(status := tab.request.get(tab.url.split("#")[0] + "api/status").json()):
        time.sleep(pause)
    return status


def press_keys(tab: Page, title: str) -> None:
    to_text, to_model = [], []
    for _ in range(KEYS):
        labels = wait(tab, lambda status: status["model"], 0.5)["model"]["labels"]
        tab.evaluate(_STOPWATCH)
        start = time.perf_counter()
        tab.keyboard.press("1")
        to_text.append(tab.evaluate("window.timed"))
        status = wait(tab, lambda status, n=labels: status["model"]["labels"] > n, 0.1)
        to_model.append(time.perf_counter() - start)
        time.sleep(max(1 - to_model[-1], 0))
    print(f"{title} ({status['encoding']['done']:,} read by the end)")
    print(f"  next text: median {np.median(to_text):.0f} ms, slowest {max(to_text):.0f} ms")
    print(f"  suggestions: median {np.median(to_model):.2f} s, slowest {max(to_model):.2f} s")


def measure(tab: Page, command: list[str], only_open: bool) -> None:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            tab.goto(process.stdout.readline().strip() + "#label")
            tab.wait_for_selector(".choice")
            print(f"The first text shows after {time.perf_counter() - start:.1f} s")
            if not only_open:
                press_keys(tab, "While the texts are read")
                wait(tab, lambda status: status["figures"], 1)
                press_keys(tab, "Afterwards")
            print(f"Memory: {psutil.Process(process.pid).memory_info().rss / 1e9:.1f} GB")
        finally:
            process.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds banking77/train.jsonl")
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--encoder")
    parser.add_argument("--only_open", action="store_true", help="stop at the first text")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        write_sheet(path := Path(folder, "messages.csv"), arguments.data, arguments.rows)
        command = [sys.executable, "-m", "semix_jax", "label", str(path), "--no_browser"]
        command += ["--encoder", arguments.encoder] if arguments.encoder else []
        offline = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
        measure(browser.new_page(), command, arguments.only_open)


if __name__ == "__main__":
    main()

"""Runs us and the peers in turn, each alone in a fresh process, and prints the ratios.

    python -m benchmarks.speed FOLDER [--rounds N] [--only ROW ...]

It reads the tasks from $SEMIX_DATA_DIR. FOLDER keeps the figures, so the same command goes on after
a stop. For a GPU or TPU, there is `benchmarks.accelerator`.
"""

import argparse
import os
import platform
import re
import statistics
from pathlib import Path
from typing import NamedTuple

from benchmarks.races import Track


class Row(NamedTuple):
    work: str
    against: str
    job: str
    peer: str | None  # None for the classifier's rows.
    reach: float | None = None  # The ratio that the project aims for.
    figure: str = "seconds"


_FLOAT, _INT8 = (f"ONNX Runtime, MiniLM in {kind}" for kind in ("float32", "int8"))
ROWS = {
    "rte": Row("TMix + SE, RTE", "tuned PyTorch", "rte", "bert", 3.3),
    "evaluate": Row("Evaluation, RTE", "tuned PyTorch", "rte", "bert", figure="eval_seconds"),
    "sst2": Row("TMix + SE, SST-2", "PyTorch padded to 128", "sst2", "bert padded", 8),
    "fit": Row("`semix fit`, 60 texts, MiniLM", "SetFit's training", "fit", None, 8),
    "predict": Row("`semix predict`, 4,000 texts, MiniLM", _FLOAT, "predict", None, 1),
    "one": Row("`semix predict`, one text, MiniLM", _FLOAT, "one", None, 0.5),
    "distilled": Row("The student in int8, 4,000 texts", _INT8, "distilled", None, 1.5),
    "deep": Row("The same with `--layers 12`", _INT8, "deep", None),
    "cnn": Row("Guo's CNN, steps", "PyTorch", "cnn", "cnn", figure="step_seconds"),
    "plain": Row("Plain fine-tuning, RTE", "tuned PyTorch", "plain", "bert"),
    "shared": Row("TMix + SE, RTE", "PyTorch with our layer sharing", "rte", "bert shared"),
}
_ON_REQUEST = "plain", "shared"


def race(track: Track, row: Row, number: int) -> tuple[dict, dict]:
    if row.peer:
        return track.train(row.job, row.peer, number)
    return track.fit(number) if row.job == "fit" else track.predict(row.job, number)


def ratios(row: Row, rounds: list[tuple[dict, dict]]) -> str:
    sides = list(zip(*rounds, strict=True))
    times = (f"{statistics.median(each[row.figure] for each in side):.3g}" for side in sides)
    peaks = " / ".join(f"{max(each['gigabytes'] for each in side):.1f}" for side in sides)
    ratio = _spread([peer[row.figure] / ours[row.figure] for ours, peer in rounds], ".2f")
    return f"| {' | '.join([row.work, row.against, *times, ratio, str(row.reach or ''), peaks])} |"


def steps(row: Row, cold: dict, rounds: list[tuple[dict, dict]]) -> str:
    ours = [figures for figures, _ in rounds]
    cells = [
        row.work,
        f"{cold['compile_seconds']:.0f}",
        _spread([each["compile_seconds"] for each in ours], ".0f"),
        *(f"{statistics.median(x[name] for x in ours) / 1e9:,.0f}" for name in ("rate", "matmul")),
        _spread([each["rate"] / each["matmul"] for each in ours], ".0%"),
    ]
    return f"| {' | '.join(cells)} |"


def _spread(values: list[float], style: str) -> str:
    return f"{statistics.median(values):{style}} ({min(values):{style}} to {max(values):{style}})"


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{os.cpu_count()} cores of {named[1] if named else platform.machine()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=ROWS)
    arguments = parser.parse_args()
    if not (data := os.environ.get("SEMIX_DATA_DIR")):
        parser.error("Set SEMIX_DATA_DIR to the folder of the tasks.")
    usual = [name for name in ROWS if name not in _ON_REQUEST]
    arguments.folder.mkdir(parents=True, exist_ok=True)
    track = Track(arguments.folder.resolve(), Path(data))

    rows = [ROWS[name] for name in arguments.only or usual]
    results: dict[Row, list[tuple[dict, dict]]] = {row: [] for row in rows}
    for number in range(arguments.rounds):
        for row, rounds in results.items():
            rounds.append(race(track, row, number))

    devices = {side.get("device") for rounds in results.values() for side in rounds[0]} - {None}
    print(f"\n{_processor()}; devices: {', '.join(sorted(devices))}; {arguments.rounds} rounds\n")
    print("| Work | Against | Ours, s | Peer, s | Ratio | Reach | Peak GB, ours / peer |")
    print("|---|---|--:|--:|--:|--:|--:|", *map(ratios, results, results.values()), sep="\n")
    print("\n| Work | Compile, cold, s | Warm, s | Useful GFLOP/s | Matmul | Share |")
    print("|---|--:|--:|--:|--:|--:|")
    for row in (ROWS[name] for name in ("rte", "sst2", "plain") if ROWS[name] in results):
        print(steps(row, track.cold(row.job), results[row]))


if __name__ == "__main__":
    main()

"""The time to label one text with a loaded model.

python -m benchmarks.latency OUT.json MODEL FILE
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path


def read_rows(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as file:
        return list(map(json.loads, file))


def median_seconds(label: Callable[[str], object], rows: list[dict]) -> float:
    """Times each of 200 texts, the second time round."""
    times = []
    for row in rows[:200] * 2:
        started = time.perf_counter()
        label(row["text"])
        times.append(time.perf_counter() - started)
    return statistics.median(times[len(times) // 2 :])


def main(out: str, folder: str, file: str) -> None:
    from semix_jax import Classifier

    model = Classifier.load(folder)
    seconds = median_seconds(lambda text: model.predict([text]), read_rows(Path(file)))
    Path(out).write_text(json.dumps({"figures": {"seconds": seconds}}))


if __name__ == "__main__":
    main(*sys.argv[1:])

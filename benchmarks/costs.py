"""Time and memory of whole commands, with nothing compiled.

python -m benchmarks.costs presets FILE   # each preset's fit
python -m benchmarks.costs growth         # at ten times the rows, on a small random encoder
python -m benchmarks.costs neighbours     # SE's search alone
"""

import argparse
import tempfile
import time
from pathlib import Path

from benchmarks import stand_ins
from benchmarks.processes import SEMIX, measure, module


def presets(folder: Path, file: Path) -> None:
    for preset in ("fast", "accurate"):
        _show(f"fit {preset}", *SEMIX, "fit", file, "--preset", preset, "--out", folder / preset)


def growth(folder: Path) -> None:
    measure(*module("benchmarks.stand_ins"), folder, 64, 2)
    bert, model, train = folder / "bert", folder / "model", folder / "data/sst2/train.jsonl"
    for rows in (7_000, 70_000):
        stand_ins.write_rows(train, "sst2", rows)
        fields = {"encoder": bert, "seeds": 0, "data.dir": folder / "data", "data.shots": 0}
        fields |= {"stage1.epochs": 1, "stage2.epochs": 1}
        flags = [f"--config.{name}={value}" for name, value in fields.items()]
        flags += ["--config=sst2", f"--workdir={folder / str(rows)}"]
        _show(f"TMix + SE, {rows:,} rows", *module("semix_jax.main"), *flags)
        flags = ["--preset", "fast", "--encoder", bert, "--out", model, "--overwrite"]
        _show(f"fit, {rows:,} rows", *SEMIX, "fit", train, *flags)
    for rows in (30_000, 300_000):
        stand_ins.write_rows(train, "sst2", rows)
        _show(f"predict, {rows:,} rows", *SEMIX, "predict", model, train)


def neighbours() -> None:
    import numpy as np

    from semix_jax.pairing.neighbours import nearest_among

    for rows in (7_000, 70_000):
        vectors = np.random.default_rng(0).standard_normal((rows, 768), np.float32)
        started = time.perf_counter()
        for half in np.split(np.arange(rows), 2):
            nearest_among(half, half, vectors, np.arange(rows))
        print(f"{rows:,} vectors of 768: {time.perf_counter() - started:.1f} s")


def _show(title: str, *command: object) -> None:
    with tempfile.TemporaryDirectory() as empty:
        figures = measure(*command, JAX_COMPILATION_CACHE_DIR=empty)
    print("{}: {seconds:.0f} s, peak {gigabytes:.2f} GB".format(title, **figures), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("presets").add_argument("file", type=Path)
    commands.add_parser("growth")
    commands.add_parser("neighbours")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.command == "presets":
            presets(Path(folder), arguments.file)
        elif arguments.command == "growth":
            growth(Path(folder))
        else:
            neighbours()


if __name__ == "__main__":
    main()

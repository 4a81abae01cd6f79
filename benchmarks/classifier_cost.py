"""Time and memory of the `semix` command.

python -m benchmarks.classifier_cost presets FILE   # each preset's fit, with no compile cache
python -m benchmarks.classifier_cost scale          # growth with the rows, on a small encoder
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.memory import measure

_SEMIX = Path(sys.executable).with_name("semix")
_WORDS = "my order card was not late charged twice where is the parcel please help again".split()  # noqa: SIM905


def presets(file: Path, folder: Path) -> None:
    print("inspect:", measure(_SEMIX, "inspect", file))
    for preset in ("fast", "accurate"):
        cold = {"JAX_COMPILATION_CACHE_DIR": str(folder / f"compiled_{preset}")}
        flags = "--preset", preset, "--out", folder / preset
        print(f"fit {preset}:", measure(_SEMIX, "fit", file, *flags, **cold))


def scale(folder: Path) -> None:
    measure(sys.executable, "-m", "benchmarks.small_bert", folder / "bert", 32)
    model = folder / "model"
    flags = "--preset", "fast", "--encoder", folder / "bert", "--out", model, "--overwrite"
    for rows in (5_000, 20_000, 80_000):
        print(f"fit {rows:,} rows:", measure(_SEMIX, "fit", _table(folder, rows), *flags))
    for rows in (100_000, 1_000_000):
        print(f"predict {rows:,} rows:", measure(_SEMIX, "predict", model, _table(folder, rows)))


def _table(folder: Path, rows: int) -> Path:
    rng, path = random.Random(0), folder / "rows.csv"
    with path.open("w") as file:
        file.write("text,label\n")
        file.writelines(f"{' '.join(rng.choices(_WORDS, k=12))},{row % 4}\n" for row in range(rows))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("presets").add_argument("file", type=Path)
    commands.add_parser("scale")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.command == "presets":
            presets(arguments.file, Path(folder))
        else:
            scale(Path(folder))


if __name__ == "__main__":
    main()

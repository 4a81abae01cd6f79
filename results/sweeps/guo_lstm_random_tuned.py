"""Guo et al.'s Table 3, reduced as `guo_cnn_random_tuned` is."""

import runpy
from pathlib import Path

cnn_sweep = runpy.run_path(str(Path(__file__).with_name("guo_cnn_random_tuned.py")))["get_sweep"]


def get_sweep() -> list[dict]:
    return [grid | {"paper": "guo_table3", "encoder": "lstm"} for grid in cnn_sweep()]

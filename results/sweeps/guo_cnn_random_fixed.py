"""Guo et al.'s Table 4, reduced as `guo_cnn_random_tuned` is."""

import runpy
from pathlib import Path

grids = runpy.run_path(str(Path(__file__).with_name("guo_cnn_random_tuned.py")))["grids"]


def get_sweep() -> list[dict]:
    return grids(paper="guo_table4", **{"words.frozen": True})

"""Guo et al.'s Table 5, reduced as `guo_cnn_random_fixed` is.

The vectors are those of spaCy's en_core_web_lg, not GloVe. `docs/results.md` writes the file.
"""

import runpy
from pathlib import Path

grids = runpy.run_path(str(Path(__file__).with_name("guo_cnn_random_fixed.py")))["grids"]


def get_sweep() -> list[dict]:
    return grids(paper="guo_table5", **{"words.vectors": "en_core_web_lg.txt"})

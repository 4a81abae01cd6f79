"""Zheng et al.'s Figure 2, with the settings of `table1_minilm`."""

import runpy
from pathlib import Path

SETTINGS = runpy.run_path(str(Path(__file__).with_name("table1_minilm.py")))["SETTINGS"]


def get_sweep() -> list[dict]:
    common = {
        "paper": "zheng_figure2",
        "config": "subj",
        **SETTINGS,
    }
    return [
        common | {"method": ["none", "ssmix"]},
        common | {"method": "ssmix+se", "alpha": [0.05, 0.1, 0.2, 0.3, 0.5]},
    ]

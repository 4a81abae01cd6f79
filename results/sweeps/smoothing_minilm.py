"""Zheng et al.'s Table 4, with the settings of `table1_minilm`."""

import runpy
from pathlib import Path

SETTINGS = runpy.run_path(str(Path(__file__).with_name("table1_minilm.py")))["SETTINGS"]


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "zheng_table4",
            "config": ["sst2", "rte", "amazon_counterfactual"],
            **SETTINGS,
            "method": "ssmix+se",
            "smoother": ["none", "uniform", "instance"],
        }
    ]

"""Zheng et al.'s Figure 4, with the settings of `table1_minilm`."""

import runpy
from pathlib import Path

SETTINGS = runpy.run_path(str(Path(__file__).with_name("table1_minilm.py")))["SETTINGS"]


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "zheng_figure4",
            "config": "rotten_tomatoes",
            **SETTINGS,
            "method": ["none", "ssmix", "ssmix+se"],
            "transfer": ("sst2", "mrpc", "rte", "amazon_counterfactual"),
        }
    ]

"""Zheng et al.'s Table 3 under both curricula, with the settings of `table1_minilm`."""

import runpy
from pathlib import Path

SETTINGS = runpy.run_path(str(Path(__file__).with_name("table1_minilm.py")))["SETTINGS"]


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "zheng_table3",
            "config": ["sst2", "rotten_tomatoes", "amazon_counterfactual"],
            **SETTINGS,
            "method": "ssmix+se",
            "smoother": "none",
            "order": ["random", "easy_to_hard", "hard_to_easy"],
            "curriculum": ["per_epoch", "per_stage"],
        }
    ]

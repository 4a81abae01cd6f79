"""Zheng et al.'s Table 6, with the settings of `table1_minilm`."""

import runpy
from pathlib import Path

SETTINGS = runpy.run_path(str(Path(__file__).with_name("table1_minilm.py")))["SETTINGS"]


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "zheng_table6",
            "config": "sst2",
            **SETTINGS,
            "method": ["tmix", "tmix+se"],
            "mix.concentration": [0.1, 0.2, 0.3, 0.4],
        }
    ]

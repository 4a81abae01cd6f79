"""Three rows of Zheng et al.'s Table 1, at their rates and epochs."""

import runpy
from pathlib import Path

TASKS = runpy.run_path(str(Path(__file__).with_name("table1_minilm.py")))["TASKS"]


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "zheng_table1",
            "config": TASKS,
            "method": ["none", "tmix", "tmix+se"],
            "data.eval_limit": 500,
        }
    ]

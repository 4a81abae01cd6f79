"""Zheng et al.'s Table 6 with λ drawn and with λ fixed, and the settings of `table1_minilm`."""

import runpy
from pathlib import Path

SETTINGS = runpy.run_path(str(Path(__file__).with_name("table1_minilm.py")))["SETTINGS"]


def get_sweep() -> list[dict]:
    common = {"paper": "zheng_table6", "config": "sst2", **SETTINGS, "method": ["tmix", "tmix+se"]}
    values = [0.1, 0.2, 0.3, 0.4]
    return [
        common | {"mix.concentration": values, "curriculum": ["per_epoch", "per_stage"]},
        common | {"mix.weight": values, "curriculum": "per_stage"},
    ]

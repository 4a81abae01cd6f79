"""Zheng et al., Table 6: the mixing weight.

The paper calls the values λ. In the authors' code they are the parameter of a Beta distribution.
"""


def get_sweep() -> list[dict]:
    common = {"paper": "zheng_table6", "config": "sst2", "method": ["tmix", "tmix+se"]}
    return [common | {field: [0.1, 0.2, 0.3, 0.4]} for field in ("mix.concentration", "mix.weight")]

"""Zheng et al., Table 4: kinds of label smoothing, with SE's partners and order."""


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "zheng_table4",
            "config": ["sst2", "rte", "amazon_counterfactual"],
            "method": "ssmix+se",
            "smoother": ["none", "uniform", "instance"],
        }
    ]

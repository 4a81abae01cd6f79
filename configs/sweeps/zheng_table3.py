"""Zheng et al., Table 3: the order of easy and hard examples, without label smoothing."""


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "zheng_table3",
            "config": ["sst2", "rotten_tomatoes", "amazon_counterfactual"],
            "method": "ssmix+se",
            "smoother": "none",
            "order": ["random", "easy_to_hard", "hard_to_easy"],
            "curriculum": ["per_stage", "per_epoch"],
        }
    ]

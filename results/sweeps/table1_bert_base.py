"""Three rows of Zheng et al.'s Table 1, at their rates and epochs."""


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "zheng_table1",
            "config": [
                "sst2",
                "rte",
                "mrpc",
                "cb",
                "rotten_tomatoes",
                "subj",
                "amazon_counterfactual",
            ],
            "method": ["none", "tmix", "tmix+se"],
            "precision": "bfloat16",
            "data.eval_limit": 500,
        }
    ]

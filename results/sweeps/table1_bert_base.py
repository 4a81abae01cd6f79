"""Three rows of Zheng et al.'s Table 1, at their rates and epochs."""

ROWS = {"paper": "zheng_table1", "method": ["none", "tmix", "tmix+se"], "data.eval_limit": 500}


def get_sweep() -> list[dict]:
    # Only some CPUs multiply in bfloat16. Each task's methods share one precision.
    return [
        {"config": ["sst2", "rotten_tomatoes", "mrpc"], **ROWS},
        {"config": ["rte", "cb", "subj", "amazon_counterfactual"], **ROWS, "precision": "bfloat16"},
    ]

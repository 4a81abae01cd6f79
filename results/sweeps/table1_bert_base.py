"""Three methods of Zheng et al.'s Table 1 on BERT-base, at their learning rates and epochs."""

ROWS = {"paper": "zheng_table1", "method": ["none", "tmix", "tmix+se"], "data.eval_limit": 500}


def get_sweep() -> list[dict]:
    # Only some CPUs have bfloat16 matrix products. All methods of a task use the same precision.
    return [
        {"config": ["sst2", "rotten_tomatoes", "mrpc"], **ROWS},
        {"config": ["rte", "cb", "subj", "amazon_counterfactual"], **ROWS, "precision": "bfloat16"},
    ]

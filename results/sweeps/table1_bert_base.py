"""Three methods of Zheng et al.'s Table 1 on BERT-base, at their learning rates and epochs."""

ROWS = {"paper": "zheng_table1", "method": ["none", "tmix", "tmix+se"], "data.eval_limit": 500}


def get_sweep() -> list[dict]:
    # Only some CPUs have bfloat16 matrix products. All methods of a task use the same precision.
    tasks = [
        {"config": ["sst2", "rotten_tomatoes", "mrpc"]},
        {"config": ["rte", "cb", "subj", "amazon_counterfactual"], "precision": "bfloat16"},
    ]
    schedules = [{"curriculum": "per_epoch"}, {"split": ["overall", "within_classes"]}]
    return [ROWS | own | schedule for own in tasks for schedule in schedules]

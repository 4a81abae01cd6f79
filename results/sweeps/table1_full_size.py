"""Zheng et al.'s Table 1 at its own size, for the methods that need only the encoder."""

TASKS = ["sst2", "rte", "mrpc", "cb", "rotten_tomatoes", "subj", "amazon_counterfactual"]


def get_sweep() -> list[dict]:
    common = {"paper": "zheng_table1", "config": TASKS, "precision": "bfloat16"}
    tmix = ["tmix", "tmix+aum", "tmix+dmix", "tmix+se"]
    others = ["ssmix", "ssmix+se", "embedmix", "embedmix+se"]
    return [
        common | {"method": ["none", *tmix, *others]},
        common | {"method": ["tmix+se", "ssmix+se", "embedmix+se"], "split": "within_classes"},
    ]

"""Zheng et al.'s Table 2 at its own size."""


def get_sweep() -> list[dict]:
    common = {
        "paper": "zheng_table2",
        "config": ["cb", "rte", "rotten_tomatoes"],
        "encoder": "google-bert/bert-large-uncased",
        "precision": "bfloat16",
    }
    return [
        common | {"method": ["none", "ssmix", "ssmix+se"]},
        common | {"method": "ssmix+se", "split": "within_classes"},
    ]

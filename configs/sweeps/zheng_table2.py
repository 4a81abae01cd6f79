"""Zheng et al., Table 2: BERT-large."""


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "zheng_table2",
            "config": ["cb", "rte", "rotten_tomatoes"],
            "encoder": "google-bert/bert-large-uncased",
            "method": ["none", "ssmix", "ssmix+se"],
        }
    ]

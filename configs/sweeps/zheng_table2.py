"""Zheng et al., Table 2: fine-tuning, SSMix and SSMix + SE on BERT-large."""


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "zheng_table2",
            "config": ["cb", "rte", "rotten_tomatoes"],
            "encoder": "google-bert/bert-large-uncased",
            "method": ["none", "ssmix", "ssmix+se"],
        }
    ]

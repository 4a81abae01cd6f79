"""Zheng et al.'s Table 2, with three seeds and at most 300 evaluation rows."""


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "zheng_table2",
            "config": ["rotten_tomatoes", "cb", "rte"],
            "encoder": "google-bert/bert-large-uncased",
            "method": ["none", "ssmix", "ssmix+se"],
            "seeds": (0, 1, 2),
            "data.eval_limit": 300,
        }
    ]

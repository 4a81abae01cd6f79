"""Zheng et al.'s Table 2, with few seeds and at most 300 evaluation rows."""


def get_sweep() -> list[dict]:
    common = {
        "paper": "zheng_table2",
        "encoder": "google-bert/bert-large-uncased",
        "method": ["none", "ssmix", "ssmix+se"],
        "data.eval_limit": 300,
    }
    return [
        common | {"config": "rotten_tomatoes", "seeds": (0, 1, 2)},
        common | {"config": ["cb", "rte"], "seeds": (0,), "precision": "bfloat16"},
    ]

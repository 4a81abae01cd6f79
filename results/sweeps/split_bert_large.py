"""SE's split within classes, where the paper's split collapses in `table2_bert_large`."""


def get_sweep() -> list[dict]:
    return [
        {
            "config": "rotten_tomatoes",
            "encoder": "google-bert/bert-large-uncased",
            "method": "ssmix+se",
            "split": "within_classes",
            "precision": "bfloat16",
            "seeds": (0, 1, 2),
            "data.eval_limit": 300,
        }
    ]

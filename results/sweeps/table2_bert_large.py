"""One run of Zheng et al.'s Table 2, to show that BERT-large trains."""


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "zheng_table2",
            "config": "cb",
            "encoder": "google-bert/bert-large-uncased",
            "method": "ssmix+se",
            "curriculum": "per_epoch",
            "seeds": (0,),
            "precision": "bfloat16",
        }
    ]

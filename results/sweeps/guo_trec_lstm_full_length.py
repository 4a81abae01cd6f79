"""One seed of wordMixup on the LSTM for all 20,000 updates, to see if a short run holds it back."""


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "guo_table3",
            "config": "guo_trec",
            "method": "wordmixup",
            "encoder": "lstm",
            "seeds": (0,),
        }
    ]

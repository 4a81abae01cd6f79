"""One seed of wordMixup on the LSTM for the paper's full 20,000 updates."""


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "guo_table3",
            "config": "guo_trec",
            "method": "wordmixup",
            "encoder": "lstm",
            "mix.draw": "per_batch",
            "seeds": (0,),
        }
    ]

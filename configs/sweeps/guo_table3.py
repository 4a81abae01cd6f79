"""Guo et al., Table 3: an LSTM with trainable random word vectors."""


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "guo_table3",
            "config": ["guo_trec", "guo_sst1", "guo_sst2", "guo_subj", "guo_mr"],
            "method": ["none", "wordmixup", "senmixup"],
            "encoder": "lstm",
        }
    ]

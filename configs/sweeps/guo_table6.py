"""Guo et al., Table 6: a CNN with frozen GloVe vectors, read from the current folder."""


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "guo_table6",
            "config": ["guo_trec", "guo_sst1", "guo_sst2", "guo_subj", "guo_mr"],
            "method": ["none", "wordmixup", "senmixup"],
            "words.vectors": "glove.840B.300d.txt",
            "words.frozen": True,
        }
    ]

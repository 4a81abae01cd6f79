"""Guo et al., Table 4: a CNN with frozen random word vectors."""


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "guo_table4",
            "config": ["guo_trec", "guo_sst1", "guo_sst2", "guo_subj", "guo_mr"],
            "method": ["none", "wordmixup", "senmixup"],
            "words.frozen": True,
        }
    ]

"""Guo et al., Table 2: a CNN with trainable random word vectors.

Its loss curves on MR are the paper's Figure 2.
"""


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "guo_table2",
            "config": ["guo_trec", "guo_sst1", "guo_sst2", "guo_subj", "guo_mr"],
            "method": ["none", "wordmixup", "senmixup"],
        }
    ]

"""The TREC column of Guo et al.'s Table 3, with three seeds and a shorter run."""


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "guo_table3",
            "config": "guo_trec",
            "method": ["none", "wordmixup", "senmixup"],
            "encoder": "lstm",
            "mix.draw": ["per_batch", "auto"],
            "seeds": (0, 1, 2),
            "stage2.updates": 3000,
        }
    ]

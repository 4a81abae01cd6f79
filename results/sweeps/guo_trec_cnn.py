"""The TREC column of Guo et al.'s Table 2, with three seeds and a shorter run."""


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "guo_table2",
            "config": "guo_trec",
            "method": ["none", "wordmixup", "senmixup"],
            "encoder": "cnn",
            "mix.draw": "per_batch",
            "seeds": (0, 1, 2),
            "stage2.updates": 3000,
        }
    ]

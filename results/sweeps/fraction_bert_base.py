"""Zheng et al.'s Figure 3 at three of its fractions, with three seeds and a shorter stage 2."""


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "zheng_figure3",
            "config": ["amazon_counterfactual", "mrpc"],
            "method": ["none", "ssmix", "ssmix+se"],
            "data.fraction": [0.2, 0.6, 1.0],
            "seeds": (0, 1, 2),
            "stage2.epochs": 2,
            "precision": "bfloat16",
        }
    ]

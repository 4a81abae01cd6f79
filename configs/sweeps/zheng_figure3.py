"""Zheng et al., Figure 3: training on 20% to 100% of the training set."""


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "zheng_figure3",
            "config": ["amazon_counterfactual", "mrpc"],
            "method": ["none", "ssmix", "ssmix+se"],
            "data.fraction": [0.2, 0.4, 0.6, 0.8, 1.0],
        }
    ]

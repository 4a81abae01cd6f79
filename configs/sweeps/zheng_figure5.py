"""Zheng et al., Figure 5: loss surfaces. The number of points is our choice."""


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "zheng_figure5",
            "config": "rotten_tomatoes",
            "method": ["none", "ssmix", "ssmix+se"],
            "surface": 21,
        }
    ]

"""Zheng et al., Figure 2: the label smoothing weight, alpha. The values are our choice."""


def get_sweep() -> list[dict]:
    return [
        {"paper": "zheng_figure2", "config": "subj", "method": ["none", "ssmix"]},
        {
            "paper": "zheng_figure2",
            "config": "subj",
            "method": "ssmix+se",
            "alpha": [0.05, 0.1, 0.2, 0.3, 0.4, 0.5],
        },
    ]

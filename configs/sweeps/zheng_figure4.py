"""Zheng et al., Figure 4: trained on Rotten Tomatoes, scored on other tasks."""


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "zheng_figure4",
            "config": "rotten_tomatoes",
            "method": ["none", "ssmix", "ssmix+se"],
            "transfer": ("sst2", "mrpc", "rte", "amazon_counterfactual"),
        }
    ]

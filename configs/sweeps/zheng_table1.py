"""Zheng et al., Table 1: every method on BERT-base."""


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "zheng_table1",
            "config": [
                "sst2",
                "rte",
                "mrpc",
                "cb",
                "rotten_tomatoes",
                "subj",
                "amazon_counterfactual",
            ],
            "method": [
                "none",
                "eda",
                "backtranslation",
                "cbert",
                "tmix",
                "tmix+aum",
                "tmix+dmix",
                "tmix+se",
                "ssmix",
                "ssmix+se",
                "embedmix",
                "embedmix+se",
                "treemix",
                "treemix+se",
            ],
        }
    ]

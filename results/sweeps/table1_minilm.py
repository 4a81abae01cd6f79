"""Zheng et al.'s Table 1 on MiniLM, with rates and epochs at which it fits its training rows."""

TASKS = ["sst2", "rte", "mrpc", "cb", "rotten_tomatoes", "subj", "amazon_counterfactual"]
SETTINGS = {
    "encoder": "sentence-transformers/all-MiniLM-L6-v2",
    "stage1.epochs": 10,
    "stage1.learning_rate": 1e-4,
    "stage2.epochs": 5,
    "stage2.learning_rate": 5e-5,
    "data.eval_limit": 500,
    "curriculum": "per_epoch",
}
AS_PUBLISHED = {"curriculum": "per_stage", "budget": ["equal_updates", "equal_passes"]}


def get_sweep() -> list[dict]:
    common = {"paper": "zheng_table1", "config": TASKS, **SETTINGS}
    tmix = ["tmix", "tmix+aum", "tmix+dmix", "tmix+se"]
    others = ["ssmix", "ssmix+se", "embedmix", "embedmix+se", "treemix", "treemix+se"]
    translator = {
        "backtranslation.translator": "google/flan-t5-base",
        "backtranslation.pivots": ("fr",),
    }
    return [
        common | {"method": ["none", "eda"]},
        common | {"method": "backtranslation"} | translator,
        common | {"method": "cbert", "cbert.epochs": 3},
        common | {"method": tmix + others},
        common | {"method": "tmix+se"} | AS_PUBLISHED,
    ]

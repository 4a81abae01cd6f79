"""Zheng et al.'s Figure 2, with the settings of `table1_minilm`."""


def get_sweep() -> list[dict]:
    common = {
        "paper": "zheng_figure2",
        "config": "subj",
        "encoder": "sentence-transformers/all-MiniLM-L6-v2",
        "stage1.epochs": 10,
        "stage1.learning_rate": 1e-4,
        "stage2.epochs": 5,
        "stage2.learning_rate": 5e-5,
        "data.eval_limit": 500,
    }
    return [
        common | {"method": ["none", "ssmix"]},
        common | {"method": "ssmix+se", "alpha": [0.05, 0.1, 0.2, 0.3, 0.5]},
    ]

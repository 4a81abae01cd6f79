"""Zheng et al.'s Figure 3 on MiniLM, up to the smallest of their fractions, with three seeds."""


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "zheng_figure3",
            "config": ["amazon_counterfactual", "mrpc"],
            "encoder": "sentence-transformers/all-MiniLM-L6-v2",
            "method": ["none", "ssmix", "ssmix+se"],
            "data.fraction": [0.05, 0.2],
            "seeds": (0, 1, 2),
            "stage1.learning_rate": 1e-4,
            "stage2.epochs": 4,
            "stage2.learning_rate": 5e-5,
            "precision": "bfloat16",
            "data.eval_limit": 500,
        }
    ]

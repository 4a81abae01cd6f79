"""SE's two splits on the case of `fraction_minilm` in which the paper's split collapses."""


def get_sweep() -> list[dict]:
    return [
        {
            "config": "amazon_counterfactual",
            "encoder": "sentence-transformers/all-MiniLM-L6-v2",
            "method": "ssmix+se",
            "split": ["overall", "within_classes"],
            "data.fraction": 0.1,
            "curriculum": "per_epoch",
            "seeds": (0, 1, 2),
            "stage1.learning_rate": 1e-4,
            "stage2.epochs": 1,
            "stage2.learning_rate": 5e-5,
            "data.eval_limit": 500,
        }
    ]

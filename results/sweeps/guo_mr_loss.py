"""Guo et al.'s Figure 2: the CNN's losses on MR, with one seed, one fold and half the updates."""


def get_sweep() -> list[dict]:
    one_fold = {"data.eval_fraction": 0.1, "data.folds": 0}
    common = {"config": "guo_mr", "seeds": (0,), "stage2.updates": 6000, **one_fold}
    return [
        common | {"method": ["none", "wordmixup", "senmixup"]},
        common | {"method": "none", "head.dropout": 0.0, "head.l2": 0.0},
    ]

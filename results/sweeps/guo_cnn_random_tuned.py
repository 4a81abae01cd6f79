"""Guo et al.'s Table 2, with three seeds, one fold and a quarter of the updates."""


def grids(**settings: object) -> list[dict]:
    methods = ["none", "wordmixup", "senmixup"]
    common = {"method": methods, "seeds": (0, 1, 2), "stage2.updates": 5000, **settings}
    one_fold = {"data.eval_fraction": 0.1, "data.folds": 0}
    return [
        common | {"config": "guo_trec"},
        common | {"config": ["guo_mr", "guo_subj"]} | one_fold,
        common | {"config": ["guo_sst2", "guo_sst1"]},
    ]


def get_sweep() -> list[dict]:
    return grids(paper="guo_table2")

"""Guo et al.'s Table 2, with three seeds, one fold and a tenth or a fifth of the updates."""

METHODS = ["none", "wordmixup", "senmixup"]
ONE_FOLD = {"data.eval_fraction": 0.1, "data.folds": 0}


def get_sweep() -> list[dict]:
    common = {"paper": "guo_table2", "method": METHODS, "seeds": (0, 1, 2)}
    return [
        common | {"config": "guo_trec", "stage2.updates": 2000},
        common | {"config": ["guo_mr", "guo_subj"], "stage2.updates": 2000} | ONE_FOLD,
        # Their phrases are many more rows.
        common | {"config": ["guo_sst2", "guo_sst1"], "stage2.updates": 4000},
    ]

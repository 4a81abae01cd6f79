"""Guo et al.'s Table 4 on two tasks, with three seeds and far fewer updates."""

UPDATES = {"guo_trec": 5000, "guo_sst2": 2000}


def grids(**settings: object) -> list[dict]:
    common = {"method": ["none", "wordmixup", "senmixup"], "seeds": (0, 1, 2), **settings}
    return [common | {"config": task, "stage2.updates": count} for task, count in UPDATES.items()]


def get_sweep() -> list[dict]:
    return grids(paper="guo_table4", **{"words.frozen": True})

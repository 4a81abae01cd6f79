"""From our protocol to that of Zheng et al.'s code on BERT-base, on the tasks of their Table 3."""

from semix_jax.studies import protocol

ROWS = {"sst2": 300, "amazon_counterfactual": 200, "rotten_tomatoes": 200}


def get_sweep() -> list[dict]:
    return [
        grid
        for task, rows in ROWS.items()
        for grid in protocol.grids(config=task, precision="bfloat16", **{"data.eval_limit": rows})
    ]

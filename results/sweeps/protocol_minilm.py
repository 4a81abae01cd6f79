"""From our protocol to that of Zheng et al.'s code on MiniLM, with at most 500 evaluation rows."""

from semix_jax.studies import protocol

TASKS = ["sst2", "rte", "mrpc", "cb", "rotten_tomatoes", "subj", "amazon_counterfactual"]
SETTINGS = {"encoder": "sentence-transformers/all-MiniLM-L6-v2", "data.eval_limit": 500}


def get_sweep() -> list[dict]:
    return protocol.grids(config=TASKS, precision="bfloat16", **SETTINGS)

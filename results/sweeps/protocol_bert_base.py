"""The packaged `zheng_protocol`, whole."""

from semix_jax.studies import protocol

TASKS = ["sst2", "rte", "mrpc", "cb", "rotten_tomatoes", "subj", "amazon_counterfactual"]


def get_sweep() -> list[dict]:
    return protocol.grids(config=TASKS, precision="bfloat16")

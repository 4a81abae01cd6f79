"""From our protocol to that of Zheng et al.'s code, a step at a time, on BERT-base."""

from semix_jax.studies import protocol

TASKS = ["sst2", "rte", "mrpc", "cb", "rotten_tomatoes", "subj", "amazon_counterfactual"]


def get_sweep() -> list[dict]:
    return protocol.grids(config=TASKS)

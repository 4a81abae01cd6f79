"""Zheng et al., Table 6: the distribution of the mixing weight.

What the table calls λ is the parameter of the Beta distribution, as in the authors' code.
"""


def get_sweep() -> list[dict]:
    return [
        {
            "paper": "zheng_table6",
            "config": "sst2",
            "method": ["tmix", "tmix+se"],
            "mix.concentration": [0.1, 0.2, 0.3, 0.4],
        }
    ]

"""The accuracies published by Zheng et al. (2023) and Guo et al. (2019), in per cent."""

import math
from typing import Any

from semix_jax.studies.lines import Line

_GUO_TASKS = ("guo_trec", "guo_sst1", "guo_sst2", "guo_subj", "guo_mr")
_AMAZON, _ROTTEN = "amazon_counterfactual", "rotten_tomatoes"

# For each table: its tasks, the fields that may tell a method's rows apart, and the rows.
_TABLES: dict[str, tuple[tuple[str, ...], tuple[str, ...], dict[Any, tuple[float, ...]]]] = {
    "zheng_table1": (
        ("sst2", "rte", "mrpc", "cb", _ROTTEN, "subj", _AMAZON),
        (),
        {
            "none": (55.43, 49.59, 53.67, 32.49, 59.46, 82.72, 56.46),
            "eda": (54.72, 49.80, 59.20, 39.60, 58.96, 82.06, 62.2),
            "backtranslation": (56.85, 49.20, 61.60, 38.94, 60.67, 83.16, 66.63),
            "cbert": (54.90, 49.80, 57.20, 32.85, 60.03, 82.49, 62.82),
            "tmix": (54.94, 49.60, 61.90, 41.06, 56.95, 83.16, 58.14),
            "tmix+aum": (56.60, 49.81, 62.10, 42.35, 58.94, 83.30, 65.22),
            "tmix+dmix": (53.68, 54.40, 46.40, 56.80, 41.80, 51.76, 88.66),
            "tmix+se": (57.56, 49.99, 62.69, 42.85, 58.23, 83.87, 68.58),
            "ssmix": (55.70, 49.52, 60.10, 37.13, 59.86, 83.76, 62.63),
            "ssmix+se": (56.96, 49.96, 61.41, 39.63, 61.27, 84.06, 65.60),
            "embedmix": (53.11, 49.52, 61.61, 37.49, 58.83, 83.10, 63.34),
            "embedmix+se": (55.89, 49.88, 63.28, 41.07, 60.10, 83.86, 69.22),
            "treemix": (55.70, 49.52, 60.04, 37.13, 59.86, 83.76, 62.63),
            "treemix+se": (56.96, 49.96, 61.17, 39.63, 61.27, 84.06, 65.60),
        },
    ),
    "zheng_table2": (
        ("cb", "rte", _ROTTEN),
        (),
        {
            "none": (37.84, 48.51, 58.55),
            "ssmix": (42.49, 48.37, 59.67),
            "ssmix+se": (47.49, 49.16, 62.26),
        },
    ),
    "zheng_table3": (
        ("sst2", _ROTTEN, _AMAZON),
        ("order",),
        {
            ("ssmix+se", "random"): (55.70, 59.86, 60.12),
            ("ssmix+se", "easy_to_hard"): (55.81, 61.17, 65.37),
            ("ssmix+se", "hard_to_easy"): (55.79, 61.13, 64.64),
        },
    ),
    "zheng_table4": (
        ("sst2", "rte", _AMAZON),
        ("smoother",),
        {
            ("ssmix+se", "none"): (55.81, 49.73, 65.37),
            ("ssmix+se", "uniform"): (56.12, 49.81, 65.11),
            ("ssmix+se", "instance"): (56.88, 49.96, 65.52),
        },
    ),
    "zheng_table6": (
        ("sst2",),
        ("mix.concentration", "mix.weight"),
        {
            ("tmix", 0.1): (55.01,),
            ("tmix", 0.2): (54.94,),
            ("tmix", 0.3): (54.46,),
            ("tmix", 0.4): (54.93,),
            ("tmix+se", 0.1): (55.66,),
            ("tmix+se", 0.2): (57.56,),
            ("tmix+se", 0.3): (54.93,),
            ("tmix+se", 0.4): (55.40,),
        },
    ),
    **{
        name: (_GUO_TASKS, (), dict(zip(("none", "wordmixup", "senmixup"), rows, strict=True)))
        for name, rows in {
            "guo_table2": (
                (90.2, 43.6, 82.3, 90.6, 75.5),
                (90.9, 45.2, 82.8, 92.9, 78.0),
                (92.1, 45.2, 83.0, 92.7, 77.9),
            ),
            "guo_table3": (
                (86.5, 45.9, 84.4, 90.9, 77.2),
                (90.5, 48.2, 86.3, 93.1, 78.0),
                (89.4, 48.3, 86.7, 91.9, 77.9),
            ),
            "guo_table4": (
                (88.4, 40.3, 80.4, 88.2, 72.9),
                (90.9, 40.5, 77.5, 89.3, 74.2),
                (88.8, 41.0, 77.6, 90.5, 72.6),
            ),
            "guo_table5": (
                (92.1, 46.3, 86.9, 94.4, 79.8),
                (93.7, 48.2, 87.1, 94.7, 81.3),
                (93.3, 48.6, 87.2, 94.9, 80.6),
            ),
            "guo_table6": (
                (92.0, 44.6, 85.7, 94.5, 79.7),
                (94.2, 46.6, 84.5, 94.3, 79.7),
                (94.8, 46.5, 84.7, 95.0, 80.3),
            ),
        }.items()
    },
}
PROTOCOL = "zheng_protocol"  # No table of theirs: the steps from our protocol to their code's.
PAPERS = (*_TABLES, PROTOCOL, *(f"zheng_figure{number}" for number in range(2, 6)))


def accuracy(line: Line) -> float:
    """Returns the published accuracy for a run's task and variant, or NaN if there is none."""
    tasks, fields, rows = _TABLES.get(line["paper"], ((), (), {}))
    values = filter(None, map(line["settings"].get, fields))
    key = (line["method"], *values) if fields else line["method"]
    is_printed = key in rows and line["task"] in tasks
    return rows[key][tasks.index(line["task"])] if is_printed else math.nan

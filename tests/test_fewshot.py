from benchmarks import fewshot


def test_the_table_gives_means_and_paired_gains():
    scores = {"old": [0.5, 0.7, 0.9, 0.9], "new": [0.51, 0.73, 0.91, 0.93]}
    lines = [
        {
            "variant": name,
            "task": "ab"[at // 2],
            "split": at % 2,
            "accuracy": score,
            "macro_f1": 0.1,
        }
        for name, own in scores.items()
        for at, score in enumerate(own)
    ]
    # The gains 1, 3, 1, 3 have a standard error of 0.577, and t is 3.18.
    assert fewshot.table(lines, ["old", "new"]).splitlines()[2:] == [
        "| a | 60.0 (10.0) | 62.0 (10.0) |",
        "| b | 90.0 (10.0) | 92.0 (10.0) |",
        "| **Mean** | 75.0 (10.0) | 77.0 (10.0) |",
        "| Gain | +0.0 ± 0.0 | +2.0 ± 1.8 |",
    ]

import json

import datasets
import numpy as np
import pandas
import pytest

from semix_jax.data import arrays


@pytest.mark.parametrize(
    "column",
    [
        list,
        iter,
        np.array,
        lambda values: list(np.array(values)),
        lambda values: pandas.Series(values, index=[9, 3]).convert_dtypes(),
        lambda values: pandas.Series(values, dtype="category"),
        lambda values: pandas.DataFrame({"a": values}),
        lambda values: datasets.Dataset.from_dict({"a": values})["a"],
    ],
)
def test_kinds_of_column(column):
    rows, _ = arrays.as_rows(column([" a", "b"]), column([7, 8]))
    assert json.dumps(rows) == '[[1, ["a"], 7, false, false], [2, ["b"], 8, false, false]]'


def test_pairs_frames_and_missing_texts():
    pairs = [("a", "b"), ("c", "d")]
    for given in (pairs, np.array(pairs), pandas.DataFrame(pairs, columns=["x", "y"])):
        assert arrays.as_texts(given) == pairs
    gaps = pandas.DataFrame({"text": pandas.array(["a", None], "string")})
    assert arrays.as_texts(gaps) == arrays.as_texts(["a", np.nan]) == [("a",), ("",)]

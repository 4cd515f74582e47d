"""A table's categories and gaps, as peers get them."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.data import Split

SPLIT = Split(
    pd.DataFrame({"area": [1, 2, 9, None], "town": ["b", "c", "d", "b"]}),
    pd.DataFrame({"area": [None, 100], "town": ["c", "a"]}),
    np.zeros(4),
    np.zeros(2),
)


@pytest.mark.filterwarnings("ignore:Found unknown categories")
def test_the_encoding_is_learnt_from_the_training_rows():
    assert SPLIT.encoded().X_test.tolist() == [[2, 1, 0, 1, 0], [100, 0, 0, 0, 0]]


def test_a_category_has_one_code_in_both_parts():
    split = SPLIT.categorical()
    assert split.X["town"].cat.codes.tolist() == [0, 1, 2, 0]
    assert split.X_test["town"].cat.codes.tolist() == [1, -1]

import json
import os
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from termwise import Formula, InputError, Model, load
from termwise.model import Column, Member
from termwise.model.contributions import Importance
from termwise.model.scores import score

FORMULA = Formula.parse("log(`a b`) + 0.1/c")
COLUMNS = (Column("a b", -5, 5, 1), Column("unused", 0, 1, 0), Column("c", 0, 9, 2))
MODEL = Model(
    (FORMULA,), "温度", COLUMNS, (Member((FORMULA,), 0.5, Importance({}, {"c": 1.0})),), "sgp-dt"
)


def test_frames_match_by_name_and_arrays_by_position():
    frame = pd.DataFrame({"note": ["x"], "C": [0.5], "a b": [1]})
    assert MODEL.predict(frame).tolist() == MODEL.predict([[1, 9, 0.5]]).tolist() == [0.2]
    with pytest.raises(InputError, match="no column 'c'"):
        MODEL.predict(frame[["a b"]])
    with pytest.raises(InputError, match="2 columns"):
        MODEL.predict([[1, 2]])


def test_undefined_rows_are_nan():
    predicted = MODEL.predict({"a b": [-1, 0, 1, None, 1], "c": [1, 1, 0, 1, 1]})
    np.testing.assert_array_equal(predicted, [np.nan] * 4 + [0.1])


def test_a_constant_gives_one_value_a_row():
    assert replace(MODEL, formulas=(Formula.parse("2"),)).predict(np.ones((2, 3))).tolist() == [
        2,
        2,
    ]


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "model.json"
    MODEL.save(path)

    def full(descriptor):
        raise OSError("disk full")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="disk full"):
        replace(MODEL, target="other").save(path)
    assert (load(path), list(tmp_path.iterdir())) == (MODEL, [path])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 99}, "version 99"),
        ({"format": "other"}, "not a termwise model"),
        ({"formulas": ["c +"]}, "cannot read the formula"),
        ({"formulas": ["z"]}, "unlisted 'z'"),
        ({"formulas": ["c", "c"]}, "one formula"),
        ({"target": "\ud800"}, "damaged"),
        ({"columns": [*(c.to_record() for c in COLUMNS), {"name": "c", "levels": ["a"]}]}, "'c'"),
        ({"link": "cube"}, "link 'cube'"),
        ({"columns": [{"name": "c", "low": "0", "high": 1}]}, "'low'"),
        ({"front": [None]}, "'formulas'"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, change, cause):
    path = tmp_path / "model.json"
    MODEL.save(path)
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change))
    with pytest.raises(InputError, match=cause):
        load(path)


def test_every_truncation_is_refused(tmp_path):
    path = tmp_path / "model.json"
    MODEL.save(path)
    whole = path.read_bytes().strip()
    for content in [*(whole[:length] for length in range(len(whole))), b"[" * 10**6]:
        path.write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            load(path)


def test_scores_agree_with_scikit_learn(random):
    y, predicted, weights = random.uniform(size=(3, 50))
    measures = metrics.root_mean_squared_error, metrics.mean_absolute_error, metrics.r2_score
    expected = [measure(y, predicted, sample_weight=weights) for measure in measures]
    assert score(y, predicted, weights) == pytest.approx(expected)

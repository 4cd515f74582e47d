import numpy as np
import pandas as pd
import pytest

from termwise import SymbolicRegressor, load
from termwise.data.dataset import Dataset

ROWS = 600_000
RANDOM = np.random.default_rng(0)
X = pd.DataFrame({"x": RANDOM.uniform(size=ROWS), "z": RANDOM.uniform(size=ROWS), "kind": "usual"})
X.loc[RANDOM.choice(ROWS, 60), "kind"] = "rare"
X.loc[RANDOM.choice(ROWS, 60), "z"] = RANDOM.uniform(5, 6, 60)
Y = 2.345 * X.x + 30 * (X.kind == "rare") + 9 * np.maximum(X.z - 2, 0) + RANDOM.normal(0, 1, ROWS)


def test_the_sample_keeps_rare_rows_and_is_unbiased():
    data = Dataset.of(X, Y)
    problem = data.problem
    assert len(problem.y) < ROWS / 4
    assert (problem.columns[1] > 2).sum() == (X.z > 2).sum()
    assert problem.columns[2].sum() == (X.kind == "rare").sum()
    assert np.average(problem.columns[2], weights=problem.weights) == pytest.approx(1e-4, 0.03)
    assert data.columns[0][1:3] == (X.x.min(), X.x.max())


def test_rare_effects_are_found_and_a_streamed_file_gives_the_same_model(command, tmp_path):
    found = SymbolicRegressor(max_iter=4000, max_size=20).fit(X, Y)
    rows = {"x": [0.5] * 3, "z": [0.5, 0.5, 5.5], "kind": ["usual", "rare", "usual"]}
    assert found.predict(rows) == pytest.approx([1.17, 31.17, 32.67], rel=0.03)
    X.assign(y=Y).to_parquet(tmp_path / "data", row_group_size=50_000)
    options = ("--max-iter", 4000, "--max-size", 20, "--no-holdout", "-o", tmp_path / "model")
    assert "600,000 rows" in command("fit", tmp_path / "data", "--target", "y", *options)[1]
    assert load(tmp_path / "model").formula == found.formula_


def test_every_row_sets_the_constants():
    y = Y - 30 * (X.kind == "rare") - 9 * np.maximum(X.z - 2, 0)
    found = SymbolicRegressor(max_iter=500, max_size=3).fit(X[["x"]], y)
    ((slope, error),) = found.model_.member.constants
    assert error == pytest.approx(1 / np.linalg.norm(X.x), 0.02)
    assert abs(slope - X.x @ y / (X.x @ X.x)) < error

"""Errors, intervals and warnings that a user can rely on."""

import re
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from termwise import InputError, SymbolicRegressor, fit_constants, load
from termwise.data import encoding, sampling
from termwise.data.dataset import Dataset
from termwise.model import Column, file

pytestmark = pytest.mark.filterwarnings("ignore::termwise.errors.DataWarning")


def test_noise_with_repeated_rows_earns_nothing(command, tmp_path, random):
    noise = pd.DataFrame(random.normal(size=(40, 6)).round(3), columns=list("abcdey"))
    pd.concat([noise] * 4).to_csv(tmp_path / "data", index=False)
    out = command("fit", tmp_path / "data", "--target", "y", "--max-iter", 8000)[1]
    assert int(re.search(r"size (\d+), fitted on 160 rows", out)[1]) < 8
    assert float(re.search(r"formula .* R2 (\S+)", out)[1]) < 0.1


def test_copies_keep_their_weight_but_chance_repeats_stay(random):
    X = random.normal(size=(30, 3))
    data = Dataset.of(X[np.r_[0:30, 0, 0]], X[np.r_[0:30, 0, 0], 1])
    assert (data.problem.weights / data.problem.weights[1]).tolist() == [3] + [1] * 29
    choices = random.integers(0, 3, (500, 3))
    for y in (choices.sum(axis=1), random.integers(0, 2, 500)):
        assert len(Dataset.of(choices, y).problem.y) == 500


@pytest.mark.parametrize("rows", [slice(None), slice(100), slice(200, 500)])
def test_training_rows_cannot_calibrate(tmp_path, random, rows):
    X = pd.DataFrame({"x": random.random(800)})
    y = 2 * X.x + random.normal(0, 0.1, 800)
    fit_constants("k*x", X[:400], y[:400]).model.save(tmp_path / "model")
    model = load(tmp_path / "model")
    with pytest.raises(InputError, match="was fitted to these rows"):
        model.calibrate(X[rows].round(12), y[rows].round(12))
    with pytest.raises(InputError, match="was fitted to these rows"):
        replace(model, fingerprint="").calibrate(X[:400], y[:400])
    assert model.calibrate(X[400:], y[400:]).member.calibration.width(0.9) == pytest.approx(
        0.164, rel=0.15
    )


def test_a_sampled_tables_intervals_cover_its_rows(command, tmp_path, random, monkeypatch):
    monkeypatch.setattr(sampling, "_MOST_ROWS", 4000)
    x = random.random(60_000)
    frame = pd.DataFrame({"x": x, "y": x + random.laplace(0, 1, len(x))})
    frame.to_parquet(data := tmp_path / "data")
    options = ("--calibrate", 0.5, "--max-iter", 300, "--no-holdout", "-o", tmp_path / "model")
    command("fit", data, "--target", "y", *options)
    low, high = load(tmp_path / "model").predict_interval(frame, 0.8)
    assert np.mean((low <= frame.y) & (frame.y <= high)) == pytest.approx(0.8, abs=0.025)


@pytest.mark.parametrize(
    ("form", "flagged"),
    [
        ("k/x", [-200, -5, 0.001, 400]),
        ("k*x", [-200, 400]),
        ("k/(x - 120)", [-200, -5, 0.001, 5, 146, 400]),
    ],
)
def test_rows_outside_the_proof_are_flagged(form, flagged):
    x, new = np.linspace(10, 100, 20), np.array([-200, -5, 0.001, 5, 50, 146, 400])
    model = replace(fit_constants(form, {"x": x}, 1 / x).model, method="termwise")
    assert new[model.far_rows({"x": new})].tolist() == flagged


def test_many_categories_take_little_memory(random):
    X = pd.DataFrame(random.integers(0, 100, (20_000, 50))).add_prefix("c").astype("category")
    y = 5.0 * (X.c49 == 99) + random.normal(size=len(X))
    tracemalloc.start()
    fitted = SymbolicRegressor(max_iter=1000, max_size=9).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert '(c49 == "99")' in str(fitted.formula_)
    assert peak < 2**29


def test_held_out_rows_do_not_screen_the_tests(random, monkeypatch):
    monkeypatch.setattr(encoding, "_TEST_CELLS", 0)
    monkeypatch.setattr(encoding, "_FEWEST_TESTS", 3)
    X = pd.DataFrame({"c": pd.Categorical(np.arange(400) % 20), "x": random.random(400)})
    held = np.arange(400) >= 300
    data = Dataset.of(X, np.where(held, 50 * (X.c == 0), X.c.isin([1, 2, 3])))
    tested = [
        {leaf.argument for leaf in d.problem.names[:3]} for d in (data, data.divided(held)[0])
    ]
    assert "0" in tested[0]
    assert tested[1] == {"1", "2", "3"}


def test_what_is_saved_can_be_loaded(tmp_path, monkeypatch):
    model = fit_constants("k*x", {"x": [1, 2, 4]}, [2, 4, 8]).model
    levels = tuple(f"{k} " + "answer " * 26 for k in range(1000))
    spare = tuple(Column(f"q{k}", levels=levels) for k in range(100))
    replace(model, columns=model.columns + spare).save(tmp_path / "model")
    monkeypatch.setattr(file, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="cannot save"):
        model.save(tmp_path / "model")
    monkeypatch.undo()
    assert len(load(tmp_path / "model").columns) == 101

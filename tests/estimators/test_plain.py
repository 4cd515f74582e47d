"""Default formulas can be read aloud."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from sklearn.linear_model import RidgeCV

from benchmarks.plain_rules import faults
from termwise import DataWarning, Formula, InputError, SymbolicClassifier, SymbolicRegressor
from termwise.fitting.readability import readable, tidied
from termwise.problem import Problem
from termwise.search.linear_path import LinearFormulas
from termwise.search.plain import is_plain
from tests.strategies import NAMES, formulas

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "area": RANDOM.uniform(40, 250, 600).round(),
        "year": RANDOM.integers(1950, 2021, 600),
        "quality": RANDOM.integers(1, 10, 600),
        "income": RANDOM.lognormal(3, 1, 600),
        "pool": RANDOM.integers(0, 2, 600),
    }
)
NOISE = RANDOM.normal(size=600)
ROWS = {name: X[name].to_numpy(float) for name in X}


def fit(y, **options):
    return SymbolicRegressor(**{"max_iter": 8000, **options}).fit(X, y)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("area*year*quality*income + pool", "a long term"),
        ("log(sqrt(area) + 1) + pool", "a function within a function"),
        ("sin(0.01*area) + pool", "a sine of what does not repeat"),
        ("tanh(pool) + area", "a function of a yes or no"),
        ("exp(-900*(quality - 1)) + area", "a steep curve"),
        ("(area + 1e7)**2/1e7 + quality - 1e7", "large constants that cancel"),
        ("max(area, 250) + quality", "a threshold that a row or two decide"),
    ],
)
def test_the_checker_knows_each_fault(text, fault):
    assert fault in faults(Formula.parse(text), ROWS)


def test_every_member_is_plain_though_the_truth_is_not():
    y = np.sin(X.area / 60 + np.tanh(X.quality - X.pool - 4) * np.log(X.income)) + NOISE / 5
    front = fit(y).model_.front
    assert len(front) > 5
    assert [fault for member in front for fault in faults(member.formula, ROWS)] == []


def test_hinges_and_steps_have_round_thresholds():
    y = 60 * X.area + 400 * np.maximum(X.year - 1985, 0) + 5000 * (X.quality > 6) + 2500 * NOISE
    text = str(fit(y).formula_)
    assert "*max(year - 198" in text
    assert "(quality > 6)" in text


def test_a_price_gets_one_exponential_round_its_sum():
    logs = 0.01 * X.area + 0.2 * X.quality + 0.5 * X.pool + 0.01 * (X.year - 1950)
    text = str(fit(np.exp(logs) * (1 + NOISE / 6)).formula_)
    assert text.count("exp(") == 1
    assert all(name in text.partition("exp(")[2] for name in ("area", "quality", "pool", "year"))


def test_a_zero_has_a_prediction():
    model = fit(3 * np.log(X.income) + 2 * NOISE).model_
    assert model.predict(X[:1].assign(income=0))[0] < 3


def test_weak_effects_are_kept(random):
    wide = random.normal(size=(800, 12))
    y = random.random(800) < 1 / (1 + np.exp(-0.3 * wide.sum(axis=1)))
    assert len(SymbolicClassifier(max_iter=8000).fit(wide, y).formula_.variables) >= 11


def test_collinear_columns_do_as_well_as_under_ridge(random):
    bands = np.exp(-(((np.linspace(0, 1, 40) - random.random((5, 1))) / 0.2) ** 2))
    parts = random.normal(size=(700, 5))
    spectra = (
        random.normal(size=(700, 1)) + 0.01 * parts @ bands + random.normal(0, 1e-4, (700, 40))
    )
    y = 10 * parts[:, 0] + random.normal(0, 3, 700)
    ours, peer = (
        np.std(each.fit(spectra[:150], y[:150]).predict(spectra[150:]) - y[150:])
        for each in (SymbolicRegressor(max_iter=3000), RidgeCV(np.logspace(-9, 1, 21)))
    )
    assert ours < 1.05 * peer


def test_a_line_that_fills_its_size_is_centred_and_skips_rare_columns(random):
    columns = np.vstack([random.normal(size=(6, 200)), np.arange(200) < 2])
    y = columns.T @ [3, 2, 1, 1, 1, 1, 50] + random.normal(size=200)
    columns[0] += 1e4
    problem = Problem(tuple("abcdefg"), columns, y, np.ones(200))
    line = LinearFormulas.of(problem, 17).path[-1]
    assert "g" not in line.variables
    assert "*(a - 10000)" in str(readable(line, problem, lambda f: f.size <= 17)).replace(",", "")


def test_the_user_is_told_when_a_free_formula_is_far_better():
    y = np.abs(X.area / 50 - X.quality + X.year / 20 - 97 + np.log(X.income)) * X.quality + NOISE
    with pytest.warns(DataWarning, match='style="free"'):
        plain = fit(y, max_iter="auto", max_size=40)
    free = fit(y, style="free", max_iter=20_000, max_size=40)
    assert free.model_.member.error < 0.8 * plain.model_.member.error


def test_a_guess_that_is_not_plain_frees_the_style():
    y = X.area * X.quality * X.income * X.year * (1 + NOISE / 3)
    with pytest.warns(DataWarning, match="a guess is not plain"):
        fit(y, guesses=["k*area*quality*income*year"], max_iter=100)
    with pytest.raises(InputError, match="style must be"):
        fit(y, style="fancy")


@pytest.mark.parametrize(
    ("text", "respelled"),
    [
        ("3*max(year, 1985) - 5000", "3*max(year - 1985, 0) + 955"),
        ("3*max(year - 5, 1980) - 5000", "3*max(year - 1985, 0) + 940"),
        ("2*area*(quality + 20)", "50*area + 2*area*(quality - 5)"),
        ("exp(0.1*year + pool - 196)", f"{np.exp(2.0)}*exp(pool + 0.1*(year - 1980))"),
        ("2*(area + 3*pool) + 1", "2*area + 6*pool + 1"),
        ("-4*tanh(0.5*quality - pool) + 5", "8/(1 + exp(quality - 2*pool)) + 1"),
        ("-2*min(area + pool, 90) + 7", "max(-2*area - 2*pool + 7, -173)"),
    ],
)
def test_respellings(text, respelled):
    problem = Problem(tuple(ROWS), np.array(list(ROWS.values())), NOISE, np.ones(600))
    assert str(readable(Formula.parse(text), problem, is_plain)) == respelled


@given(formulas(("add", "sub", "mul", "div", "neg", "min", "max", "tanh", "exp"), leaves=7))
def test_respelling_keeps_the_values(formula):
    columns = np.random.default_rng(0).uniform([[1], [-2], [50]], [[2], [1], [51]], (3, 40))
    problem = Problem(NAMES, columns, NOISE[:40], np.ones(40))
    before = formula.evaluate(problem.by_name)
    ranges = dict(
        zip(NAMES, zip(columns.min(axis=1), columns.max(axis=1), strict=True), strict=True)
    )
    if np.abs(formula.bounds(ranges)).max() < 1e6:
        after = tidied(readable(formula, problem, lambda f: np.isfinite(f.bounds(ranges)).all()))
        np.testing.assert_allclose(after.evaluate(problem.by_name), before, 1e-7, 1e-7)

"""Losses, intervals and standard errors, against scikit-learn and SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit
from sklearn import linear_model, metrics
from sklearn.datasets import make_friedman1

from termwise import Formula, InputError, SymbolicRegressor, fit_constants, load

pytestmark = pytest.mark.filterwarnings("ignore::termwise.errors.ExtrapolationWarning")
RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.uniform(1, 3, (8000, 2)), columns=["a", "b"])
MEAN = 1.3 * X.a + 0.7 * X.b


def fit(y, rows=2000, **options):
    return SymbolicRegressor(**{"max_iter": 5000, **options}).fit(X[:rows], y[:rows])


@pytest.mark.parametrize("loss", ["absolute_error", "huber", "squared_error"])
def test_robust_losses_see_past_outliers(loss, random):
    law = 2 * X.a * np.sqrt(X.b)
    y = law + (random.random(len(X)) < 0.05) * random.uniform(20, 100, len(X))
    found = fit(y, 1000, loss=loss, max_iter="auto")
    assert (np.abs(found.predict(X) - law).max() < 1e-9) == (loss != "squared_error")


def test_a_quantile_covers_its_share(random):
    y = MEAN + X.a * random.exponential(size=len(X))
    found = fit(y, loss="quantile", quantile=0.9)
    assert 0.87 < np.mean(y[2000:] <= found.predict(X[2000:])) < 0.93
    best = linear_model.QuantileRegressor(quantile=0.9, alpha=0).fit(X[:2000], y[:2000])
    ours, theirs = (
        metrics.mean_pinball_loss(y[:2000], each.predict(X[:2000]), alpha=0.9)
        for each in (found, best)
    )
    assert ours == pytest.approx(found.model_.member.error)
    assert ours < 1.002 * theirs
    assert "0.9 quantile" in found.model_.export("c")


def test_poisson_agrees_with_a_generalised_linear_model(random, tmp_path):
    y = random.poisson(np.exp(MEAN - 3))
    found, peer = (
        fit(y, loss="poisson"),
        linear_model.PoissonRegressor(alpha=0).fit(X[:2000], y[:2000]),
    )
    deviance = metrics.mean_poisson_deviance(y[:2000], found.predict(X[:2000]))
    assert deviance == pytest.approx(found.model_.member.error)
    assert np.std(found.predict(X) - peer.predict(X)) < 0.1 * peer.predict(X).std()
    found.save(tmp_path / "model.json")
    assert (load(tmp_path / "model.json").link, str(found.model_)[:9]) == ("exp", "log(y) = ")


def test_relative_error_serves_the_small_values(random):
    y = np.exp(4 * X.a) * (1 + np.abs(X.b - 2)) * random.lognormal(0, 0.1, len(X))
    errors = {
        loss: np.std(fit(y, loss=loss, max_size=14).predict(X) / y - 1)
        for loss in ("relative_error", "squared_error")
    }
    assert errors["relative_error"] < min(0.15, errors["squared_error"])


def test_intervals_hold_their_share_for_every_member(tmp_path):
    A, y = make_friedman1(7000, noise=1.0, random_state=0)
    found = SymbolicRegressor(max_iter=3000).fit(A[:600], y[:600])
    with pytest.raises(InputError, match="no intervals"):
        found.predict_interval(A)
    found.calibrate(A[600:2000], y[600:2000]).save(tmp_path / "model.json")
    for size in found.front_["size"]:
        low, high = load(tmp_path / "model.json").select(size).predict_interval(A[2000:], 0.8)
        assert np.mean((low <= y[2000:]) & (y[2000:] <= high)) == pytest.approx(0.8, abs=0.035)


def test_the_width_is_the_conformal_order_statistic():
    found = fit(MEAN).calibrate(X[:19], MEAN[:19] + np.arange(1, 20))
    low, high = found.predict_interval(X[:1])
    assert high - low == pytest.approx([2 * 18])
    with pytest.raises(InputError, match="needs at least 99 calibration rows, and there were 19"):
        found.predict_interval(X, 0.99)


def test_a_changed_formula_loses_its_calibration():
    model = fit_constants("k*max(a, 0)", X, 2 * X.a).model.calibrate(X, 2 * X.a)
    assert model.predict_interval(X)[0] == pytest.approx(2 * X.a)
    with pytest.raises(InputError, match="no intervals"):
        model.simplify().predict_interval(X)


@pytest.mark.parametrize("scale", [1, 1e4, 1e-6])
def test_fit_constants_agrees_with_curve_fit(scale, random):
    t, weights = random.uniform(0, 5 * scale, 300), random.uniform(1, 4, 300)
    y = 250 * np.exp(-0.8 * t / scale) + 12 + random.normal(0, 3, 300) / np.sqrt(weights)
    values, covariance = curve_fit(
        lambda t, a, k, c: a * np.exp(-k * t) + c, t, y, [250, 0.8 / scale, 12], weights**-0.5
    )
    found = fit_constants("a*exp(-k*t) + c", {"t": t}, y, sample_weight=weights)
    assert list(found.constants.values()) == pytest.approx(values, 1e-5)
    assert list(found.standard_errors.values()) == pytest.approx(
        np.sqrt(covariance.diagonal()), 1e-3
    )


def test_constants_that_cannot_be_told_apart(random):
    found = fit_constants("p*q*a + r", X, 2 * X.a + random.normal(size=len(X)))
    assert [error is None for error in found.standard_errors.values()] == [True, True, False]
    assert "cannot tell apart" in str(found)


def test_a_searched_formulas_standard_errors(random):
    y = 1.37 * X.a + 0.61 + random.normal(0, 1, len(X))
    found = fit(y, max_size=5, operators=["+"])
    covariance = np.polyfit(X.a[:2000], y[:2000], 1, cov=True)[1]
    assert found.formula_.variables == ("a",)
    assert found.constants_.standard_error.tolist() == pytest.approx(
        np.sqrt(covariance.diagonal()), 0.01
    )


def test_a_misspelt_column_is_not_taken_for_a_constant():
    with pytest.raises(InputError, match="did you mean 'pressure'"):
        fit_constants(Formula.parse("k*presure"), {"pressure": X.a}, X.b)

import numpy as np
import pytest

from termwise import InputError, SGPDTRegressor, SymbolicRegressor, SyReRegressor, fit_constants

X = np.random.default_rng(0).uniform(1, 3, (40, 2))
LOSSES = ("squared_error", "absolute_error", "huber")


@pytest.mark.parametrize("value", [0.0, -2.5, 1e-200])
@pytest.mark.parametrize(
    "estimator",
    [
        *(SymbolicRegressor(loss=loss, max_iter=100) for loss in LOSSES),
        SymbolicRegressor(loss="quantile", quantile=0.8, max_iter=100),
        SGPDTRegressor(n_external=2, n_internal=2, population_size=20),
        SyReRegressor(),
    ],
)
def test_the_formula_is_that_constant(estimator, value):
    estimator.fit(X, np.full(40, value))
    assert estimator.predict(X + 1) == pytest.approx(np.full(40, value), rel=1e-9, abs=0)


@pytest.mark.parametrize(("loss", "refused"), [("poisson", (0, 1e-200)), ("relative_error", (0,))])
def test_a_loss_that_is_undefined_there_says_so(loss, refused):
    estimator = SymbolicRegressor(loss=loss, max_iter=100)
    assert estimator.fit(X, np.full(40, 5)).predict(X) == pytest.approx(5, rel=1e-6)
    for value in refused:
        with pytest.raises(InputError, match=loss):
            estimator.fit(X, np.full(40, value))


def test_a_given_form_on_zeros():
    fitted = fit_constants("k*x + m", {"x": X[:, 0]}, np.zeros(40))
    assert fitted.constants == pytest.approx({"k": 0, "m": 0}, abs=1e-12)

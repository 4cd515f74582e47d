"""The SRBench entry, driven as SRBench drives it."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.base import clone

ENTRY = runpy.run_path(str(Path(__file__).parents[2] / "integrations/srbench/regressor.py"))
X = pd.DataFrame(
    np.random.default_rng(0).uniform(1, 3, (1000, 4)), columns=["x1", "gamma", "x0", "I"]
)
SYMBOLS = dict(zip(X, sympy.symbols(list(X)), strict=True))


@pytest.mark.parametrize("as_array", [False, True])
def test_a_law_comes_back_in_the_frames_names(as_array):
    est = clone(ENTRY["est"]).fit(X.to_numpy() if as_array else X, X.x1 * X.gamma / (2 * X.x0))
    x1, gamma, x0, _ = SYMBOLS.values()
    assert sympy.sympify(ENTRY["model"](est, X), SYMBOLS) == x1 * gamma / (2 * x0)
    assert ENTRY["complexity"](est) == 7


def test_the_test_mode_ends_under_srbenchs_own_time_limit_and_gives_a_population():
    est = clone(ENTRY["est"]).set_params(random_state=0, **ENTRY["eval_kwargs"]["test_params"])
    est.max_time = 3600
    assert est.max_iter != "auto"
    est.fit(X, np.sin(X.x1) + X.x0 * X.I + np.random.default_rng(1).normal(0, 0.3, len(X)))
    chosen, population = est.formula_, ENTRY["get_population"](est)
    assert len({ENTRY["complexity"](member) for member in population}) == len(est.front_) > 1
    for member in population:
        function = sympy.lambdify(
            list(SYMBOLS.values()), sympy.sympify(ENTRY["model"](member), SYMBOLS)
        )
        np.testing.assert_allclose(function(*X.to_numpy().T), member.predict(X), rtol=1e-6)
    assert ENTRY["get_best_solution"](est).formula_ == chosen

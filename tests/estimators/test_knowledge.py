"""What the user knows: directions, guesses and operators."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from termwise import Formula, InputError, SymbolicRegressor
from termwise.formula.calculus import slope_bounds
from tests.export import runners
from tests.strategies import NAMES, formulas

X = pd.DataFrame(np.random.default_rng(0).uniform(0.5, 3, (600, 3)), columns=NAMES)
GAUSS = "gauss(x) = exp(-x*x)"


def fit(y, **options):
    return SymbolicRegressor(**{"max_iter": 4000, **options}).fit(X, y)


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from([-1, 1]))
def test_no_member_breaks_a_monotonic_constraint(seed, sign):
    random = np.random.default_rng(seed)
    p, q, r = random.normal(0, 2, 3)
    y = sign * X.a + np.sin(p * X.a + q * X.b) + r * X.c * np.cos(X.a) + random.normal(0, 0.1, 600)
    y += 2 * (1 + abs(r)) * X.c  # A clear effect that no constraint forbids.
    found = fit(y, monotonic_cst={"a": sign, "b": 1}, max_iter=1500, max_size=30, random_state=seed)
    grids = np.meshgrid(*(np.linspace(X[n].min(), X[n].max(), 45) for n in NAMES), indexing="ij")
    assert len(found.front_) > 1
    for formula in found.front_.formula:
        values = formula.evaluate(dict(zip(NAMES, grids, strict=True)))
        assert min((sign * np.diff(values, axis=0)).min(), np.diff(values, axis=1).min()) > -1e-12


@given(formulas(leaves=6))
def test_bounds_on_a_slope_hold_the_derivative(formula):
    low, high = slope_bounds(formula.tree, dict.fromkeys(NAMES, (0.5, 3.0)), "a")
    slopes = formula.diff("a").evaluate(X)
    assert not (
        (slopes < low - 1e-9 * (1 + abs(low))) | (slopes > high + 1e-9 * (1 + abs(high)))
    ).any()


def test_a_good_guess_is_kept_and_built_on_and_a_bad_one_dropped(random):
    hard = 3 * np.cos(np.exp(X.a) * X.b * np.sqrt(X.c + X.a))
    y, guess = hard + 0.5 * X.c, "k*cos(exp(a)*b*sqrt(c + a))"
    assert fit(y, max_iter=1000).score(X, y) < 0.999
    assert fit(y, max_iter=1000, guesses=[guess]).score(X, y) > 1 - 1e-9
    assert str(fit(2 * X.a, guesses=[guess]).formula_) == "2*a"


@pytest.mark.parametrize(
    ("operators", "allowed"),
    [(["*"], {"mul"}), ("* / exp", {"mul", "div", "exp"}), (["sin", "mul"], {"mul", "sin"})],
)
def test_only_the_chosen_operators_appear(operators, allowed):
    found = fit(X.a**2 / 3 + np.sqrt(X.b) * X.c**3, operators=operators, max_size=30)
    used = {
        node for formula in found.front_.formula for node in formula.tree if isinstance(node, str)
    }
    assert used - {"add", "sub", "neg"} <= allowed
    assert found.front_.rmse.min() < 0.5


def test_a_limit_on_nesting():
    y = np.exp(np.sin(2 * X.a))
    assert fit(y).formula_.size <= 6
    functions = {"exp", "sin", "cos", "tanh", "log", "sqrt", "square", "abs"}
    for formula in fit(y, max_nesting=1).front_.formula:
        assert not any(
            a in functions and b in functions
            for a, b in zip(formula.tree, formula.tree[1:], strict=False)
        )


@pytest.mark.parametrize(
    ("definition", "text"),
    [(GAUSS, "3*gauss(a - 1.7) + b"), ("share(x, y) = x/(x + y)", "share(a, 2.5*b)*c")],
)
def test_a_users_operator_is_fitted_saved_and_exported(definition, text, tmp_path):
    y = Formula.parse(f"{text} where {definition}").evaluate(X)
    found = fit(y, operators=["*", definition], max_iter=20_000)
    assert found.predict(X) == pytest.approx(y, abs=1e-9)
    assert definition in str(found.model_)
    found.save(tmp_path / "model.json")
    command = [sys.executable, "-m", "termwise", "export", tmp_path / "model.json", "--to", "c"]
    source = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    (result,) = runners.c([(source, X[list(found.formula_.variables)][:20])], tmp_path)
    assert result == pytest.approx(y[:20], abs=1e-9)


def test_a_users_operator_is_an_ordinary_one():
    short, long = Formula.parse(f"b*gauss(2*a) where {GAUSS}"), Formula.parse("b*exp(-4*a*a)")
    assert (short.size, Formula.parse(str(short))) == (6, short)
    assert short.to_sympy() == long.to_sympy()
    assert short.diff("a").evaluate(X) == pytest.approx(long.diff("a").evaluate(X))


def test_a_warm_start_carries_on(random):
    y = np.sin(X.a * X.b) * X.c + np.abs(X.a - X.c) + random.normal(0, 0.2, 600)
    found = fit(y, warm_start=True)
    before = found.score(X, y)
    assert found.set_params(max_iter=20).fit(X, y).score(X, y) > before - 0.002
    assert fit(y, max_iter=20).score(X, y) < before - 0.02


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"loss": "cubic"}, "loss must be"),
        ({"loss": "quantile"}, "needs a quantile"),
        ({"quantile": 0.9}, "no other loss"),
        ({"loss": "quantile", "quantile": 90}, "quantile must be"),
        ({"loss": "poisson"}, "needs counts"),
        ({"operators": ["sine"]}, "unknown operator 'sine'"),
        ({"operators": ["f(x) = x*y"]}, "no other name"),
        ({"operators": ["exp(x) = x"]}, "built in"),
        ({"operators": ["f(x) = x", "f(x) = 2*x"]}, "two definitions"),
        ({"operators": ["*"], "guesses": ["k*sin(a)"]}, "breaks"),
        ({"max_size": 3, "guesses": ["k*a + b"]}, "breaks"),
        ({"guesses": ["k*(a"]}, "cannot read"),
        ({"monotonic_cst": {"z": 1}}, "no column 'z'"),
        ({"monotonic_cst": {"a": 2}}, "1, 0 or -1"),
        ({"monotonic_cst": [1]}, "all 3 columns"),
        ({"max_nesting": -1}, "max_nesting"),
        ({"device": "tpu"}, "device must be"),
    ],
)
def test_bad_options_are_refused_before_the_search(options, cause):
    with pytest.raises(InputError, match=cause):
        fit(X.a - 2, max_iter=10**12, **options)


def test_the_options_on_the_command_line(command, tmp_path, random):
    data, model = tmp_path / "data.csv", tmp_path / "model.json"
    X.assign(y=3 * np.exp(-X.a / 2) + random.normal(0, 0.05, 600)).to_csv(data, index=False)
    options = ("--falling", "a", "--guess", "p*exp(q*a)", "--operators", "* exp", "--loss", "huber")
    fitting = ("fit", data, "--target", "y", "--max-iter", 2000, "--no-holdout", "-o", model)
    out = command(*fitting, *options, "--calibrate", 0.25)[1]
    assert all(part in out for part in ("never rises as 'a'", "huber", "150 unseen", "450 rows"))
    assert command("predict", model, data, "--coverage", 0.9)[1].startswith("prediction,low,high\n")
    assert "+/-" in command("show", model)[1].partition("Constants")[2]
    X.assign(y=3 * np.exp(-X.a / 2) + random.normal(0, 0.05, 600)).to_csv(new := tmp_path / "new")
    assert "600 unseen" in command("calibrate", model, new)[1]
    assert "exp" in command(*fitting, "--warm-start", model, "--max-iter", 8)[1]
    assert "q = -0.5" in command("constants", "p*exp(q*a)", data, "--target", "y")[1].replace(
        "-0.49", "-0.5"
    )
    assert "does not apply" in command(*fitting[:4], "--method", "syre", "--rising", "a")[2]


def test_nested_operators_cannot_blow_up_an_export():
    formula = Formula.parse(f"{'gauss(' * 60}a{')' * 60} where {GAUSS}")
    assert len(formula.export("c")) < 5000
    with pytest.raises(InputError, match="limit"):
        formula.export("latex")

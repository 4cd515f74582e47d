"""The default search returns a law in its simplest form, and stops."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy

from termwise import Formula, SymbolicRegressor
from termwise.search.laws.driver import LawSearch
from termwise.search.laws.refinement import Law

ROOT = Path(__file__).parents[2]
X = pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (1000, 4)), columns=list("abcd"))
WIDER = pd.DataFrame(np.random.default_rng(1).uniform(0.7, 4, (500, 4)), columns=list("abcd"))


@pytest.mark.parametrize(
    "text",
    [
        "a*square(b)/(c*sqrt(d))",
        "-2.71*a**1.3/b",
        "a/(4*pi*b) + c",
        "a*exp(-b*c/d)",
        "a/sqrt(1 - square(b/(c + 5)))",
        "cos(square(a) + 1.234)*b",
        "asin(a/(b + 4))",
        "10/(5 + square(a - 3) + square(b - 2) + square(c - 1) + square(d - 3))",
    ],
)
def test_an_exact_law_is_found(text):
    law = Formula.parse(text)
    found = SymbolicRegressor().fit(X, law.evaluate(X)).formula_
    np.testing.assert_allclose(found.evaluate(WIDER), law.evaluate(WIDER), 1e-9)
    assert found.size <= 1.5 * law.size + 4
    assert ("pi" in str(found)) == ("pi" in text)


def test_it_stops_when_only_noise_remains(random):
    y = 2 * X.a * X.b / X.c
    found = SymbolicRegressor(max_iter=10**6).fit(X, y + random.normal(0, 0.1, len(y)))
    assert found.formula_.to_sympy() == sympy.sympify("2*a*b/c")
    assert found.n_iter_ < 200_000


def test_a_confirmed_law_needs_no_margin():
    found = SymbolicRegressor().fit(X, X.a / (3.2 - X.b)).formula_
    assert found.evaluate({"a": 1, "b": 3.1}) == pytest.approx(10)
    assert np.isnan(found.bounds({"a": (1, 3), "b": (1, 4)})).all()


def test_errors_that_grow_with_the_target(random):
    x = np.exp(random.uniform(0, 8, (60, 1)))
    y = 3 * x[:, 0] ** 2 * random.lognormal(0, 0.01, 60)
    assert str(SymbolicRegressor().fit(x, y).formula_) == "3*x0**2"


def test_keplers_third_law(command):
    out = command("fit", ROOT / "examples/planets.csv", "--target", "period", "--no-holdout")[1]
    assert out.startswith("period = distance**1.5\n")


def test_an_ordinary_formula_that_is_a_shorter_law_gets_closed_forms(monkeypatch):
    text = "0.238732414637843*a*sin(b)*cos(b)*(square(c) - 1)/(c + 1)/(c - 1)"
    long = Law(text, nats=80, length=0, is_relative=False, is_exact=True)
    monkeypatch.setattr(LawSearch, "run", lambda *_: long)
    y = 3 / 8 / np.pi * X.a * np.sin(2 * X.b)
    fitted = SymbolicRegressor(guesses=["-0.1*a*sin(-2*b)"]).fit(X, y)
    assert str(fitted.formula_) == "0.375*a*sin(2*b)/pi"

"""Sums and constant factors are free; everything else must be among the operators."""

import numpy as np
import pandas as pd
import pytest

from termwise import Formula, InputError, SymbolicRegressor
from termwise.formula.tree import Constant, fold
from termwise.search.grammar import Grammar

X = pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (200, 2)), columns=["a", "b"])


def fit(y, operators, **options):
    return SymbolicRegressor(operators=operators, max_iter=1000, max_size=15, **options).fit(X, y)


def needs(formula):
    """The operators that act on variables, other than sums and constant factors."""
    found = set()

    def apply(operator, *varying):
        if all(varying) if operator.name == "mul" else any(varying):
            found.add(operator.name)
        return any(varying)

    fold(formula.tree, lambda leaf: not isinstance(leaf, Constant), apply)
    return found - {"add", "sub", "neg"}


@pytest.mark.parametrize(
    ("text", "allowed"),
    [("2*a - b*3", True), ("2*pi*exp(-3*a)", True), ("a*b", False), ("(a + 1)*exp(a)", False)],
)
def test_only_constant_factors_are_free(text, allowed):
    assert Grammar.of(["exp"], 9).allows(Formula.parse(text)) is allowed


def test_sums_alone_give_the_least_squares_plane():
    y, design = X.a * X.b, np.c_[X, np.ones(200)]
    found, plane = fit(y, ["+"]), design @ np.linalg.lstsq(design, y)[0]
    assert not any(map(needs, found.front_.formula))
    assert found.predict(X) == pytest.approx(plane, abs=0.2)


@pytest.mark.parametrize("name", ["div", "pow", "square", "sqrt", "exp", "log", "sin", "abs"])
def test_no_law_brings_in_another_operator(name):
    y = X.a**2 * X.b
    found = fit(y, [name])
    assert set().union(*map(needs, found.front_.formula)) <= {name}
    assert found.score(X, y) > 0.85


def test_a_guess_may_have_named_factors_but_no_product():
    assert str(fit(2 * X.a + X.b, ["+"], guesses=["k*a + b"]).formula_) == "2*a + b"
    with pytest.raises(InputError, match="operators"):
        fit(X.a * X.b, ["+"], guesses=["k*a*b"])

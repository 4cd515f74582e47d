import numpy as np
import pytest
from hypothesis import given

from termwise import Formula
from termwise.formula.rewrite import factored, simplify_on
from termwise.problem import Problem
from termwise.search.laws import refine
from termwise.search.laws.evidence import residuals_are_independent
from termwise.selection.closed_forms import in_closed_form
from tests.strategies import NAMES, formulas

COLUMNS = np.random.default_rng(0).uniform([[0.5], [-2], [1]], 3, (3, 400))
ROWS = dict(zip(NAMES, COLUMNS, strict=True))


def problem(y):
    return Problem(NAMES, COLUMNS, y, np.ones(400))


@given(formulas(("add", "sub", "mul", "div", "square", "sqrt", "exp", "log", "sin", "cos", "pow")))
def test_rewriting_keeps_the_values_on_the_data(formula):
    before, after = formula.evaluate(ROWS), simplify_on(formula, ROWS)
    nudged = formula.evaluate({name: values * (1 + 1e-12) for name, values in ROWS.items()})
    assert after.size <= formula.size
    if np.isfinite(before).all() and np.abs(nudged - before).max() < 1e-8:
        np.testing.assert_allclose(after.evaluate(ROWS), before, 1e-7, 1e-7)


@given(formulas(("add", "sub", "mul", "exp", "cos")))
def test_factoring_keeps_the_values(formula):
    if np.abs(formula.bounds(dict.fromkeys(NAMES, (-2, 3)))).max() < 1e3:
        np.testing.assert_allclose(
            factored(formula).evaluate(ROWS), formula.evaluate(ROWS), 0, 1e-6
        )


@pytest.mark.parametrize(
    ("text", "simplest"),
    [
        ("a*square(a)/(a*c)", "a**2/c"),
        ("-sin(-5.1/a)", "sin(5.1/a)"),
        ("1/exp(9.3/a)", "exp(-9.3/a)"),
        ("exp(a)*c/exp(c)", "c*exp(a - c)"),
        ("sqrt(square(a)*c)", "a*sqrt(c)"),
        ("sqrt(square(b))", "sqrt(b**2)"),
        ("sqrt(square((cos(b) - 1)/a))", "(1 - cos(b))/a"),
        ("exp(2*log(a) - b)", "a**2*exp(-b)"),
        ("log(square(exp(a + b)))", "2*(a + b)"),
        ("sin(b + 1.5707963267948966)", "cos(b)"),
        ("square(a) - 6*a + 9", "(a - 3)**2"),
    ],
)
def test_identities(text, simplest):
    found, wanted = simplify_on(Formula.parse(text), ROWS), Formula.parse(simplest)
    assert found.size <= wanted.size
    np.testing.assert_allclose(found.evaluate(ROWS), wanted.evaluate(ROWS), 1e-12, 1e-12)


@pytest.mark.parametrize(
    ("start", "law", "noise"),
    [
        ("0.16*a**1.01*c + 0.01", "0.5*a*c/pi", 0),
        ("2.7*a - 0.01*b", "8/3*a", 1e-3),
        ("0.4*exp(b)", "1/sqrt(2*pi)*exp(b)", 0),
        ("exp(b - 0.9)", "1/sqrt(2*pi)*exp(b)", 0),
        ("exp(b + 1.1)", "exp(b + 1)", 0),
    ],
)
def test_constants_snap(start, law, noise, random):
    y = Formula.parse(law).evaluate(ROWS) + random.normal(0, noise, 400)
    found = refine(Formula.parse(start), problem(y), False, lambda formula: True)
    assert (str(in_closed_form(found.formula)), found.is_exact) == (law, not noise)


def test_arbitrary_constants_rarely_snap(random):
    def error(slope):
        y = slope * COLUMNS[0] + random.normal(0, 0.01, 400)
        found = refine(Formula.parse("2*a"), problem(y), False, lambda formula: True).formula
        return abs(found.evaluate({"a": 1}) - np.linalg.lstsq(COLUMNS[:1].T, y)[0][0])

    assert sum(error(slope) > 1e-9 for slope in random.uniform(1, 10, 40)) <= 4


def test_a_missed_effect_is_not_noise(random):
    y = COLUMNS[0] + random.normal(0, 0.1, 400)
    assert residuals_are_independent(Formula.parse("a"), problem(y))
    assert not residuals_are_independent(
        Formula.parse("a"), problem(y + 0.1 * np.sin(5 * COLUMNS[0]))
    )

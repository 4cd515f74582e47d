import numpy as np
import pytest
from hypothesis import given

from termwise import Formula
from termwise.formula.calculus import gradients
from termwise.formula.printer import write_lines, write_terms
from termwise.formula.tree import Constant, total
from tests.strategies import ANY_NUMBER, NAMES, formulas

POINTS = dict(zip(NAMES, np.random.default_rng(0).uniform(-3, 3, (3, 60)), strict=True))
ALGEBRA = ("add", "sub", "mul", "div", "neg", "square", "abs", "sqrt", "log", "min", "max", "pow")


@pytest.mark.parametrize(
    ("text", "simple"),
    [
        ("2*3 + a*1 + 0", "a + 6"),
        ("a + b - a + 2*b", "3*b"),
        ("a*b*2 - b*a", "a*b"),
        ("3*(2*a + 1) - 3", "6*a"),
        ("2*(a + b + c)", "2*(a + b + c)"),
        ("3*(a + b) - a", "2*a + 3*b"),
        ("sin(2*(a + b) - 2*b)", "sin(2*a)"),
        ("2*(log(a) + b) - 2*log(a)", "0*log(a) + 2*b"),
        ("2*(a + b + c) + a", "2*(a + b + c) + a"),
        ("a*a*a*b*b", "a**3*b**2"),
        ("-a + 1", "1 - a"),
        ("a + -2*b", "a - 2*b"),
        ("a/3", "a/3"),
        ("5*max(2*a, 3)", "10*max(a, 1.5)"),
        ("4/(2*a + 1)", "2/(a + 0.5)"),
        ("3*b*(2/a + 1)", "3*b*(2/a + 1)"),
        ("2*square(-3*a)", "18*a**2"),
        ("min(a, a) + 0*sin(b)", "a"),
        ("min(min(a, 1), 2) + max(b, max(c, b))", "min(a, 1) + max(b, c)"),
        ("a/a", "a/a"),
        ("log(a) - log(a)", "0*log(a)"),
    ],
)
def test_examples(text, simple):
    assert str(Formula.parse(text).simplify()) == simple


@given(formulas() | formulas(ALGEBRA))
def test_it_never_grows_and_keeps_the_value(formula):
    simple = formula.simplify()
    assert simple.size <= formula.size
    before, after = formula.evaluate(POINTS), simple.evaluate(POINTS)
    nudged = formula.evaluate({name: values * (1 + 1e-13) for name, values in POINTS.items()})
    steady = np.isfinite(before) & np.isclose(before, nudged, rtol=1e-9, atol=1e-9)
    np.testing.assert_allclose(after[steady], before[steady], rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize(
    ("text", "simple"),
    [
        ("max(a, b) + min(a, 0.5)", "b + 0.5"),
        ("max(a + c, c) - abs(-b)", "a + c - b"),
        ("pdiv(a*b, b) + (b > a)", "a + 1"),
        ("min(c, 0) + pdiv(a, c)", "min(c, 0) + pdiv(a, c)"),
    ],
)
def test_examples_within_ranges(text, simple):
    assert str(Formula.parse(text).simplify({"a": (1, 2), "b": (3, 4), "c": (-1, 1)})) == simple


@given(formulas(("add", "sub", "mul", "pdiv", "min", "max", "abs", "greater"), leaves=20))
def test_within_ranges_it_keeps_the_value_there(formula):
    ranges = {"a": (0.5, 2), "b": (-3, -1), "c": (-1, 1)}
    inside = {name: np.interp(POINTS[name], (-3, 3), ranges[name]) for name in NAMES}
    simple = formula.simplify(ranges)
    assert simple.size <= formula.size
    np.testing.assert_allclose(simple.evaluate(inside), formula.evaluate(inside), 1e-9, 1e-9)


@given(formulas(numbers=ANY_NUMBER))
def test_extreme_constants_stay_printable(formula):
    simple = formula.simplify()
    assert Formula.parse(str(simple)) == simple


@given(formulas(("add", "sub", "mul", "neg", "sin")))
def test_terms_add_up_in_any_order(formula):
    parts = [term.evaluate(POINTS) for term in formula.terms]
    np.testing.assert_allclose(sum(parts), formula.evaluate(POINTS), atol=1e-9)
    backwards = Formula(total([term.tree for term in reversed(formula.terms)]))
    np.testing.assert_allclose(backwards.evaluate(POINTS), sum(parts), atol=1e-9)


@given(formulas(leaves=25))
def test_text_set_out_over_lines_is_the_same_formula(formula):
    assert Formula.parse("\n".join(write_lines(formula.tree, width=12))) == formula
    assert Formula.parse("\n".join(line for line, _ in write_terms(formula.tree, 12))) == formula


def test_gradients_by_constants():
    tree, a = Formula.parse("2*exp(-0.5*a) + 3").tree, POINTS["a"]
    slopes = gradients(tree, POINTS)[1]
    np.testing.assert_allclose(slopes[tree.index(Constant(2.0))], np.exp(-a / 2))
    np.testing.assert_allclose(slopes[tree.index(Constant(-0.5))], 2 * a * np.exp(-a / 2))
    assert slopes[tree.index(Constant(3.0))] == 1

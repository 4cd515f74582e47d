import math
import tracemalloc

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from termwise import Formula, InputError
from termwise.formula.operators import OPERATORS
from termwise.formula.tree import Constant, Variable, compute
from tests.strategies import NAMES, formulas


def applied(name):
    return Formula((*map(Variable, "ab"[: OPERATORS[name].arity]), name))


@pytest.mark.parametrize("name", OPERATORS)
@pytest.mark.parametrize("point", [{"a": 0.3, "b": 0.7}, {"a": 0.9, "b": -2.0}])
def test_values_and_derivatives_agree_with_sympy(name, point):
    formula = applied(name)
    real = {sympy.Symbol(key): sympy.Symbol(key, real=True) for key in point}
    expression = formula.to_sympy().subs(real)
    at = {symbol: point[symbol.name] for symbol in real.values()}
    assert formula.evaluate(point) == pytest.approx(float(expression.subs(at)), rel=1e-13)
    for symbol in at:
        expected = float(expression.diff(symbol).subs(at))
        assert formula.diff(symbol.name).evaluate(point) == pytest.approx(expected, rel=1e-12)


@given(formulas(("add", "sub", "mul", "neg", "sin", "cos", "tanh", "atan"), leaves=6))
def test_the_chain_rule_agrees_with_finite_differences(formula):
    point = {"a": 0.4, "b": -0.7, "c": 1.1}
    low, high = formula.evaluate({**point, "a": [0.4 - 1e-6, 0.4 + 1e-6]})
    assert formula.diff("a").evaluate(point) == pytest.approx((high - low) / 2e-6, 1e-5, 1e-6)


@pytest.mark.parametrize("name", OPERATORS)
@pytest.mark.parametrize("other", [0.0, 1.0, -1.0, math.inf])
def test_an_undefined_operand_gives_an_undefined_result(name, other):
    formula = applied(name)
    for variable in formula.variables:
        assert np.isnan(formula.evaluate({"a": other, "b": other, variable: math.nan}))


@given(formulas(leaves=5), st.lists(st.integers(-8, 8), min_size=6, max_size=6))
def test_bounds_hold_every_value(formula, ends):
    ends = np.sort(np.reshape(ends, (3, 2))) / 2
    low, high = formula.bounds(dict(zip(NAMES, ends, strict=True)))
    grid = np.meshgrid(*(np.linspace(*pair, 17) for pair in ends))
    values = formula.evaluate(dict(zip(NAMES, grid, strict=True)))
    if np.isfinite([low, high]).all():
        slack = 1e-12 * max(abs(low), abs(high), 1)
        assert np.all((low - slack <= values) & (values <= high + slack))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("square(a)", (0, 4)),
        ("a**2", (0, 4)),
        ("a**3", (-1, 8)),
        ("sin(a)", (math.sin(-1), 1)),
        ("1/(a + 2)", (0.25, 1)),
        *((text, (math.nan,) * 2) for text in ("1/a", "log(a + 1)", "tan(a)", "a**0.5", "a**-2")),
    ],
)
def test_bounds_are_tight_for_one_operator(text, expected):
    assert Formula.parse(text).bounds({"a": (-1, 2)}) == pytest.approx(expected, nan_ok=True)


def test_many_rows_and_constants_broadcast():
    a = np.arange(40_000.0)
    assert np.array_equal(Formula.parse("2*a + b").evaluate({"a": a, "b": 1}), 2 * a + 1)
    assert np.array_equal(Formula.parse("a*a").evaluate({"a": a}), a * a)
    assert Formula.parse("3").evaluate({"a": [1, 2]}).tolist() == [3, 3]


def test_an_absent_variable_is_named():
    with pytest.raises(InputError, match="needs 'b'"):
        Formula.parse("a + b").evaluate({"a": 1})


@given(formulas(leaves=8), st.sampled_from([2.0, 3.0, 5.0, 8.0]))
def test_sharing_parts_and_multiplying_powers_out_keep_the_value(formula, exponent):
    tree = (*formula.tree, Constant(exponent), "pow", *formula.tree, *formula.tree, "min", "max")
    rows = dict(zip(NAMES, np.random.default_rng(0).normal(size=(3, 20)), strict=True))
    with np.errstate(all="ignore"):
        expected = np.broadcast_to(compute(tree, np, rows), 20)
    np.testing.assert_allclose(Formula(tree).evaluate(rows), expected, 1e-9, 1e-9)


def test_a_long_sum_is_evaluated_in_little_memory():
    formula = Formula.parse(" + ".join(f"sin({k}*x)*cos({k} + x)" for k in range(300)))
    tracemalloc.start()
    formula.evaluate({"x": np.ones(16_000)})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3e6

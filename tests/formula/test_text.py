import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from termwise import Formula, InputError
from termwise.formula.outer import split_outer
from termwise.formula.tree import Variable
from tests.strategies import ANY_NUMBER, formulas


@given(
    formulas(names=st.text(max_size=5) | st.sampled_from(["pi", "exp", "e"]), numbers=ANY_NUMBER)
)
def test_printing_and_parsing_give_the_formula_back(formula):
    assert Formula.parse(str(formula)) == formula


@given(formulas(("add", "sub", "mul", "neg", "abs", "min", "max", "atan")))
def test_python_reads_the_printed_text_the_same_way(formula):
    values = {"a": 1.25, "b": -2.0, "c": 0.3}
    expected = eval(str(formula), {"pi": math.pi, "atan": math.atan}, values)
    assert formula.evaluate(values) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("text", "value", "size"),
    [
        ("2*x + 1", 7, 5),
        ("-2**2", -4, 4),
        ("(-2)**2", 4, 3),
        ("2^3^2", 512, 5),
        ("2**-1", 0.5, 3),
        ("x - 1 - 1", 1, 5),
        ("12/x/2", 2, 5),
        ("-x", -3, 2),
        ("+1.e1 + .5", 10.5, 3),
        ("1 + x > 2*x", 0, 7),
        ("pdiv(x, 1e-7) + pdiv(x, 2)", 2.5, 7),
        ("square(`x`)*cos(pi)", -9, 6),
    ],
)
def test_value_and_size(text, value, size):
    formula = Formula.parse(text)
    assert (formula.evaluate({"x": 3}), formula.size) == (value, size)


@pytest.mark.parametrize(
    ("text", "root", "printed"),
    [
        ("square(x)", "square", "x**2"),
        ("(x + 1)^2", "square", "(x + 1)**2"),
        ("square(square(-x))", "square", "((-x)**2)**2"),
        ("x**2.", "pow", "x**2.0"),
        ("x**2**y", "pow", "x**(2**y)"),
        ("x**`2`", "pow", "x**`2`"),
    ],
)
def test_a_square_is_written_as_a_power(text, root, printed):
    formula = Formula.parse(text)
    assert (formula.tree[-1], str(formula)) == (root, printed)


@pytest.mark.parametrize(
    ("text", "inside"),
    [
        ("3*exp(2*x - y + 1)", "2*x - y + 1"),
        ("1 + 2*pi/(1 + exp(-(x + y)))", "x + y"),
        ("max(0, 1 + x + log(y)) + 4", "1 + x + log(y)"),
        ("(x + y - 1)**2", "x + y - 1"),
        ("2*(x + y)", None),
        ("exp(x + 1)", None),
        ("exp(x*y)", None),
        ("exp(x + y) + x", None),
        ("log(1 + exp(x + y))", None),
        ("exp(1 + 2)", None),
    ],
)
def test_the_sum_within_one_function_is_found(text, inside):
    tree = Formula.parse(text).tree
    assert tree[slice(*split_outer(tree))] == Formula.parse(inside or text).tree


def test_text_is_tidy():
    text = "1.5e7*`flow rate`/(`pi` + 2000) - -(2)*1e-7"
    assert str(Formula.parse(text)) == text
    assert Formula.parse(text).variables == ("flow rate", "pi")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "at its end"),
        ("a +", "expected a number"),
        ("(a", r"expected '\)'"),
        ("a b", "character 3.*backticks"),
        ("foo(a)", "unknown function 'foo'"),
        ("min(a)", "min takes 2 arguments"),
        ("exp(a, b)", "exp takes 1 argument"),
        ("`a", "no closing"),
        ("1e999", "too large"),
        ("a > b > c", "chain of comparisons"),
        ("__import__('os')", "unknown function"),
        pytest.param("(" * 10**6, "nested more than", id="brackets"),
        pytest.param("-" * 10**6, "nested more than", id="signs"),
        pytest.param("exp(" * 10**5, "nested more than", id="calls"),
        pytest.param("a**" * 10**5, "nested more than", id="powers"),
        pytest.param("a+" * 10**6, "more than 100,000 nodes", id="long"),
    ],
)
def test_bad_text_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        Formula.parse(text)


def test_a_long_sum_needs_no_deep_stack():
    formula = Formula.parse(" + ".join(["a"] * 5000))
    assert Formula.parse(str(formula)).evaluate({"a": 2}) == 10_000


@given(st.text(), st.text(), ANY_NUMBER)
def test_readings_of_a_column_survive_printing(name, level, filler):
    test, gap = Variable(name, "equals", level), Variable(name + "2", "fill", filler)
    formula = Formula((test, gap, "mul", Variable(name + "2", "missing"), "add"))
    assert Formula.parse(str(formula)) == formula
    assert formula.size == 10


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('k == "a"', "needs brackets"),
        ('(k + 1 == "a")', "expected the form"),
        ("(k == 1)", "expected the form"),
        ('(k == "a") + k', "both as a number and as a category"),
        ("fill(x + 1, 2)", "expected the form"),
        ("fill(x, y)", "expected the form"),
    ],
)
def test_a_malformed_reading_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        Formula.parse(text)

import numpy as np
import pytest
from hypothesis import given

from termwise import Formula
from termwise.engine.evaluation import BLOCK, Machine, evaluate, pack
from termwise.engine.programs import Population, encode
from termwise.engine.scoring import Scorer, Target, score
from termwise.engine.simd import aligned
from termwise.formula.operators import OPERATORS
from termwise.formula.tree import Variable, fold
from tests.strategies import NAMES, formulas

COLUMNS = np.random.default_rng(0).uniform(-3, 3, (3, 300)).astype(np.float32)


def compiled(formula, columns):
    population, packed = Population.of([encode(formula.tree, NAMES)]), pack(columns)
    out = aligned(1, packed.shape[1])
    evaluate(population, packed, Machine.sized(population.room), out)
    return out[0, : columns.shape[1]]


def reference(formula, columns):
    return formula.evaluate(dict(zip(NAMES, columns, strict=False)))


def rounding_bounds(formula):
    """Where the value may lie if every step errs by a few float32 roundings; NaN if unknown."""

    def widened(low, high):
        slack = 1e-5 * np.maximum(np.abs(low), np.abs(high)) + 1e-6
        slack = np.where(slack < 1e25, slack, np.nan)
        return low - slack, high + slack

    def leaf(node):
        value = COLUMNS[NAMES.index(node.name)] if isinstance(node, Variable) else node.value
        return widened(np.float64(value), np.float64(value))

    with np.errstate(all="ignore"):
        return fold(formula.tree, leaf, lambda op, *parts: widened(*op.interval(np, *parts)))


@given(formulas(leaves=20))
def test_any_formula_agrees_with_numpy_up_to_rounding(formula):
    low, high = rounding_bounds(formula)
    error = np.abs(compiled(formula, COLUMNS) - np.nan_to_num(reference(formula, COLUMNS)))
    assert np.all((error <= high - low) | np.isnan(high - low))


@given(formulas(("add", "sub", "mul", "min", "max", "neg", "abs", "greater"), leaves=30))
def test_arithmetic_on_whole_numbers_is_exact(formula):
    formula = Formula.parse(str(formula).replace("pi", "2"))
    columns = np.clip(np.round(COLUMNS), -2, 2)
    assert np.array_equal(compiled(formula, columns), reference(formula, columns))


@pytest.mark.parametrize("name", OPERATORS)
def test_each_operator_on_ordinary_and_special_values(name):
    special = [0.0, 1.0, -1.0, 2.0, -2.0, 3.0, 0.5, 1e-7, -1e-7, np.nan, np.inf, -np.inf]
    points = np.concatenate([special, np.linspace(-20, 20, 97), np.linspace(-0.99, 0.99, 40)])
    columns = np.reshape(np.meshgrid(points, points), (2, -1)).astype(np.float32)
    formula = Formula((*map(Variable, "ab"[: OPERATORS[name].arity]), name))
    with np.errstate(over="ignore"):
        expected = reference(formula, columns).astype(np.float32)
    kept = ~((np.abs(expected) > 1e38) & np.isfinite(expected))
    tolerance = 2e-5 if name in ("pow", "tan") else 1e-6
    np.testing.assert_allclose(compiled(formula, columns)[kept], expected[kept], tolerance, 1e-7)


@pytest.mark.parametrize("rows", [5, 300, 2 * BLOCK + 7])
def test_scores_are_those_of_a_weighted_straight_line_fit(rows, random):
    columns = random.uniform(1, 3, (3, rows))
    y, weights = columns[0] * columns[1] + random.normal(size=rows), random.uniform(1, 5, rows)
    sound = ["a*b", "1000 + a", "exp(c)/a"]
    texts = [*sound, "2", "a/a", "(a + 0.1) - a", "log(a - 9)", "exp(a*100)"]
    population = Population.of([encode(Formula.parse(text).tree, NAMES) for text in texts])
    score(population, 0, len(texts), pack(columns), Target.of(y, weights), Scorer.sized(population))
    for text, loss in zip(sound, population.losses, strict=False):
        covariance = np.cov(reference(Formula.parse(text), columns), y, aweights=weights)
        assert loss == pytest.approx(1 - covariance[0, 1] ** 2 / covariance.diagonal().prod(), 1e-3)
    assert population.losses[3:].tolist() == [1, 1, 1, np.inf, np.inf]

"""Listing expressions, and meeting them with a peeled target."""

from itertools import product

import numpy as np
import pytest

from termwise import Formula, SymbolicRegressor
from termwise.problem import Problem
from termwise.search.grammar import Grammar
from termwise.search.laws.decomposition import draw_subproblem
from termwise.search.laws.enumeration import enumerate_expressions
from termwise.search.laws.meet_in_the_middle import ExpressionIndex

COLUMNS = np.random.default_rng(0).uniform(0.6, 2.9, (2, 300))


def problem_of(text, names="x"):
    columns = COLUMNS[: len(names)]
    y = Formula.parse(text).evaluate(dict(zip(names, columns, strict=True)))
    return Problem(tuple(names), columns, y, np.ones(len(y)))


@pytest.fixture(scope="module")
def index():
    return ExpressionIndex(problem_of("x"), Grammar.of(None, 100))


def test_every_short_expression_is_listed_once(random):
    levels = [list(COLUMNS[:, :8])]
    for count in range(3):
        pairs = [p for k in range(count + 1) for p in product(levels[k], levels[count - k])]
        levels.append([*map(np.sin, levels[-1]), *(a * b for a, b in pairs)])
    rules = [Formula.parse(text).tree for text in ("sin(a)", "a*b")]
    values = enumerate_expressions(COLUMNS[:, :8], rules, None, 100, random)
    found = values.values[values.operators <= 3]
    expected = np.unique(np.round(np.concatenate(levels), 9), axis=0)
    np.testing.assert_allclose(found[np.argsort(found[:, 0])], expected, atol=1e-8)


@pytest.mark.parametrize(
    "text",
    [
        "2.5*cos(exp(sin(sqrt(x)))) - 0.7",
        "sqrt(exp(1.2 - 0.37*cos(log(x)/sin(x))) + x)/x",
        "1/(3.1 + 1.7*sin(cos(x)*exp(x)))",
    ],
)
def test_a_deep_nest_is_matched(index, text):
    problem = problem_of(text)
    best = index.matches(problem.y, 1e-4, 300_000, 0)[0]
    np.testing.assert_allclose(problem.values(best), problem.y, 1e-7)


def test_a_part_that_is_known_only_roughly_is_matched(index):
    problem = problem_of("exp(sin(x + log(x)))")
    rough = problem.y + 2e-4 * np.sin(7 * COLUMNS[0])
    best = index.matches(rough, 3e-3, 20_000, 0)[0]
    assert np.corrcoef(problem.values(best), problem.y)[0, 1] > 1 - 1e-12


def test_noise_has_no_match(index, random):
    assert index.matches(random.normal(size=300), 1e-4, 20_000, 0) == []


def test_only_allowed_operators_are_listed():
    grammar, problem = Grammar.of("* sin", 100), problem_of("x*sin(x + sin(x))")
    matches = ExpressionIndex(problem, grammar).matches(problem.y, 1e-3, 5000, 0)
    np.testing.assert_allclose(problem.values(matches[0]), problem.y, 1e-7)
    assert all(map(grammar.allows, matches))


def test_a_split_put_together_again_has_the_same_values(random):
    text = "z*exp(x)/(sin(z)/(x + 2)/cos(x/3)) - (log(x) - (z - sqrt(x + square(x)))) + exp(x/4)"
    problem, parts = problem_of(text, "xz"), set()
    for _ in range(40):
        subproblem = draw_subproblem(problem, problem.program(Formula.parse(text)), random, 1)
        joined = np.concatenate(subproblem, dtype=subproblem.part.dtype)
        np.testing.assert_allclose(problem.values(problem.formula(joined)), problem.y, 1e-5)
        parts.add(problem.formula(subproblem.part).tree[-1])
    assert parts & {"add", "sub"} and parts & {"mul", "div"}


def test_a_default_fit_finds_a_deep_nest_with_any_number_of_threads():
    law = Formula.parse("log(sin(sqrt(x)) + x/exp(cos(sin(x))))/x")
    X = {"x": COLUMNS[0]}
    one, three = (SymbolicRegressor(n_jobs=k).fit(X, law.evaluate(X)).formula_ for k in (1, 3))
    assert one == three
    wider = {"x": np.linspace(0.3, 3.5, 50)}
    np.testing.assert_allclose(one.evaluate(wider), law.evaluate(wider), 1e-8)

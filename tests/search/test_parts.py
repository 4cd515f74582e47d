"""The default search's compiled parts, against NumPy, SciPy and scikit-learn."""

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import curve_fit
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from termwise import Formula
from termwise.engine.autodiff import NO_SITE, Batch, Tape, residuals_and_jacobian
from termwise.engine.cholesky import System, cholesky_row, fill_gram, leave_one_out, solve
from termwise.engine.intervals import is_bounded
from termwise.engine.programs import decode, encode
from termwise.engine.simd import padded
from termwise.formula.calculus import gradients
from termwise.formula.operators import OPERATORS
from termwise.formula.tree import Constant, Variable
from termwise.model.domain import widened
from termwise.problem import Problem
from termwise.runtime.budget import Budget
from termwise.search.annealing import Hyperparameters
from termwise.search.annealing.chain import ChainRunner
from termwise.search.annealing.compiled.objective import excess_nats
from termwise.search.annealing.compiled.plainness import term_nats
from termwise.search.annealing.compiled.reparameterise import ABSORPTION, remove_redundant_constants
from termwise.search.annealing.space import SearchSpace
from termwise.search.domain import Domain
from termwise.search.grammar import USUAL as SEARCHED
from termwise.search.settings import Settings
from termwise.selection.description_length import structure_nats
from tests.strategies import NAMES, formulas

COLUMNS = np.random.default_rng(0).uniform(0.2, 0.9, (3, 150))
POINTS = dict(zip(NAMES, COLUMNS, strict=True))


def callable_from_python(device_function):
    return numba.njit(lambda *arguments: device_function(*arguments))


run_sweep, run_tighten, run_bounded = map(
    callable_from_python, (residuals_and_jacobian, remove_redundant_constants, is_bounded)
)
run_excess = callable_from_python(excess_nats)
run_term_nats = callable_from_python(term_nats)


@pytest.mark.parametrize("name", OPERATORS)
def test_compiled_derivatives_agree_with_numpy(name):
    operands = [(Constant(0.9), Variable("a"), "mul"), (Variable("b"), Constant(0.1), "add")]
    tree = (Constant(2.0), *sum(operands[: OPERATORS[name].arity], ()), name, "mul")
    value, slopes = gradients(tree, POINTS)
    sample, rows = Batch.of(COLUMNS, COLUMNS[2], np.full(150, 4.0)), System.sized(4, 256).rows
    squares = run_sweep(encode(tree, NAMES), len(slopes), sample, Tape.sized(20), rows, NO_SITE)
    assert squares == pytest.approx(4 * np.sum((COLUMNS[2] - value) ** 2), 1e-5)
    for row, at in enumerate(sorted(slopes)):
        np.testing.assert_allclose(rows[row, :150], 2 * slopes[at], 1e-4, 1e-5)


@given(formulas(leaves=5))
def test_compiled_intervals_agree_with_numpy(formula):
    box = np.array([[0.3, 1.7], [-2.3, 0.7], [-4.1, -3.3]], np.float32)
    stack = np.zeros((formula.size, 2), np.float32)
    expected = formula.bounds(dict(zip(NAMES, box, strict=True)))
    if run_bounded(encode(formula.tree, NAMES), box, stack, np.inf):
        if np.abs(stack).max() < 1e3 and np.isfinite(expected).all():
            assert tuple(stack[0]) == pytest.approx(expected, 1e-3, 1e-3)
    else:
        assert not {*formula.tree} - {*NAMES} <= {"add", "sub", "mul", "min", "max", "sin"}


@pytest.mark.parametrize(
    "text", ["1/b", "tanh(1/b)", "log(b)", "sqrt(b)", "exp(99*a)", "sin(99*a)"]
)
def test_unsafe_programs_are_caught(text):
    box, stack = np.array([[1, 2], [-1, 1]], np.float32), np.zeros((9, 2), np.float32)
    assert not run_bounded(encode(Formula.parse(text).tree, NAMES), box, stack, 10.0)


def test_least_squares_and_leave_one_out_agree_with_scikit_learn(random):
    @numba.njit
    def regress(system, length, basis):
        fill_gram(system.rows, length, 0, basis + 1, system.gram)
        for row in range(basis + 1):
            cholesky_row(system.gram, system.factor, row, row, 1e-7)
        system.solution[:basis] = system.factor[basis, :basis]
        solve(system.factor, basis, system.solution)
        for row in range(basis):
            system.rows[basis] -= np.float32(system.solution[row]) * system.rows[row]
        return leave_one_out(system.rows, length, system.factor, basis)[0]

    X, y = random.normal(size=(40, 7)), random.normal(size=40)
    system, linear = System.sized(8, padded(40)), LinearRegression(fit_intercept=False)
    system.rows[:8, :40] = *X.T, y
    left_out = np.sum((cross_val_predict(linear, X, y, cv=LeaveOneOut()) - y) ** 2)
    assert regress(system, padded(40), 7) == pytest.approx(left_out, 1e-4)
    np.testing.assert_allclose(system.solution[:7], linear.fit(X, y).coef_, atol=1e-5)


def test_constants_agree_with_curve_fit(random):
    def law(a, height, rate):
        return height * np.exp(rate * a)

    y = law(COLUMNS[0], 3, -2) + random.normal(0, 0.02, 150)
    problem = Problem(NAMES, COLUMNS, y, np.ones(150))
    domain = Domain.around(problem, widened(COLUMNS, 1), widened(COLUMNS, 0), random)
    space = SearchSpace(domain, 10, Hyperparameters(), Settings().grammar, np.zeros((0, 2), int))
    start = encode(Formula.parse("2.5*exp(-1.5*a)").tree, NAMES)
    fitted = ChainRunner(problem, space, Budget()).score(start).program(6)
    assert fitted["value"][:2] == pytest.approx(curve_fit(law, COLUMNS[0], y)[0], 1e-3)


@given(formulas(leaves=8))
def test_the_compiled_search_charges_the_criterions_structure(formula):
    names, random = (*NAMES, *map(str, range(27))), np.random.default_rng(0)
    wide = Problem(names, columns := np.tile(COLUMNS, (10, 1)), COLUMNS[0], np.ones(150))
    domain = Domain.around(wide, widened(columns, 1), widened(columns, 0), random)
    rules = SearchSpace(
        domain, 9, Hyperparameters(), Settings().grammar, np.zeros((0, 2), int)
    ).rules
    excess = run_excess(encode(formula.tree, names), rules, np.zeros(formula.size, np.int64))
    assert formula.size + excess == pytest.approx(structure_nats(formula, 30))


@pytest.mark.parametrize(("text", "is_plain"), [("a*b*b", True), ("a*b*a", False)])
def test_a_plain_term_has_a_yes_or_no_once(text, is_plain, random):
    columns = np.array([3.5 + 3.5 * (np.arange(150) % 2), *COLUMNS[1:]])
    problem = Problem(NAMES, columns, COLUMNS[0], np.ones(150))
    domain = Domain.around(problem, widened(columns, 1), widened(columns, 0), random)
    settings = Hyperparameters()._replace(term_size=15)
    rules = SearchSpace(domain, 9, settings, Settings().grammar, np.zeros((0, 2), int)).rules
    nats = run_term_nats(encode(Formula.parse(text).tree, NAMES), rules, np.zeros(5, np.int64))
    assert np.isfinite(nats) == is_plain


def tightened(formula):
    program, room = encode(formula.tree, NAMES), formula.size
    length = run_tighten(program, np.zeros(room, np.int64), np.zeros(room, ABSORPTION))
    return Formula(decode(program[:length], NAMES))


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("2*(3*a + 4)", 5),
        ("1 + 2*(a + 3) + b*4", 9),
        ("(2*a + 1)*(3*b + 5)", 9),
        ("-3*square(-2*a + 1)", 7),
        ("5*exp(a + 2)", 4),
        ("1 + 3*log(2*a)", 6),
        ("2/(3*a + 1)", 5),
        ("-2*max(3*a, 1)", 5),
        ("2*tanh(3*a + 1)", 8),
    ],
)
def test_spare_constants_go(text, size):
    formula = Formula.parse(text)
    assert tightened(formula).size == size
    np.testing.assert_allclose(
        tightened(formula).evaluate(POINTS), formula.evaluate(POINTS), 1e-4, 1e-6
    )


@given(
    formulas((*SEARCHED, "add", "mul", "sub"), numbers=st.sampled_from([-2.0, -0.7, 0.4, 1.0, 3.0]))
)
def test_tightening_keeps_the_value(formula):
    formula = Formula.parse(str(formula).replace("pi", "3"))
    if np.abs(formula.bounds(dict.fromkeys(NAMES, (0.2, 0.9)))).max() < 1e3:
        after = tightened(formula).evaluate(POINTS)
        np.testing.assert_allclose(after, formula.evaluate(POINTS), 2e-3, 2e-3)


def test_probes_near_zero_only_where_the_values_run_on_towards_it():
    even = np.arange(1, 151) ** 1.2 / 1000
    columns = np.array([even, -even, even + 0.1, np.ceil(20 * even)])
    problem = Problem(("a", "b", "c", "d"), columns, even, np.ones(150))
    random = np.random.default_rng(0)
    domain = Domain.around(problem, widened(columns, 3), widened(columns, 0), random)
    nearest = np.abs(columns).min(axis=1)
    assert np.abs(domain.probes[:4]).min(axis=1) == pytest.approx(nearest / [1000, 1000, 4, 4])
    assert np.abs(domain.boxes[0, :4]).min(axis=1) == pytest.approx(nearest / [1000, 1000, 10, 10])


def test_margins_never_cross_zero():
    box = widened(np.array([[1.0, 2], [0, 1], [-2, -1], [-1, 1], [100, 101]]), 3)
    assert box.tolist() == [[0.1, 5], [0, 4], [-5, -0.1], [-7, 7], [97, 104]]

"""What a law may claim on few rows, and what its sub-problems inherit."""

import numpy as np
import pandas as pd
import pytest

from termwise import Formula, SymbolicRegressor
from termwise.model import Column
from termwise.problem import Problem
from termwise.runtime.budget import Budget, Work
from termwise.search.annealing.chain import Chain
from termwise.search.constraints import Constraints
from termwise.search.laws.context import LawContext
from termwise.search.laws.decomposition import Subproblem
from termwise.search.laws.evidence import noise_bound, residuals_are_independent
from termwise.search.laws.restarts import Restart, run_epoch
from termwise.search.settings import Settings


@pytest.mark.parametrize("rows", [4, 8, 12, 19, 20, 40])
def test_a_line_through_a_parabola_leaves_more_than_noise(rows):
    x = np.linspace(5, 10, rows)
    line = Formula.parse("{}*x + {}".format(*np.polyfit(x, x * x, 1)))
    assert not residuals_are_independent(line, Problem(("x",), x[None], x * x, np.ones(rows)))


@pytest.mark.parametrize(("rows", "has_pole"), [(8, False), (40, True)])
def test_a_noisy_law_needs_enough_rows_to_lose_its_margin(rows, has_pole, random):
    X = pd.DataFrame({"x": np.linspace(1, 8, rows)})
    y = 1 / (9 - X.x) + random.normal(0, 0.002, rows)
    found = SymbolicRegressor(max_iter=8000, guesses=["1/(9 - x)"])
    with pytest.warns(UserWarning, match="only if it proves to be a law"):
        found.fit(X, y)
    assert np.isfinite(found.formula_.bounds({"x": (1, 20)})).all() != has_pole


def test_a_part_is_not_bound_by_another_columns_constraint(random):
    """The target rises with a, and its part falls with c, which is the part's first column."""
    columns = random.uniform([[1], [1], [5]], [[2], [2], [9]], (3, 300))
    a, b, c = columns
    problem = Problem(("a", "b", "c"), columns, a + b + 40 / c, np.ones(300))
    ends = np.c_[columns.min(axis=1), columns.max(axis=1)]
    described = [Column(name, *pair) for name, pair in zip("abc", ends, strict=True)]
    constraints = Constraints(30, Settings().grammar, {"a": 1}, described, problem.names)
    context = LawContext(problem, constraints, Budget(), random)
    whole = context.runners[0]
    subproblem = Subproblem(*np.split(problem.program(Formula.parse("a + b + 40/c")), [3, 6]))
    for seed in range(50, 56):
        restart = Restart(Chain(whole.constant, seed, 256), seed, subproblem=subproblem)
        _, (front, _), _ = run_epoch(context, (restart, Work(400, np.inf, np.inf)))
        assert min(map(front.loss, front.members)) < 1e-4 * problem.y.var()
    part = whole.space.domain.only(subproblem.columns)
    assert part.boxes[1, 0] == pytest.approx(ends[2])
    assert part.boxes.shape == (2, 2, 2)


@pytest.mark.parametrize("noise", [0, 0.1, 0.5])
def test_the_closest_rows_bound_the_noise(noise, random):
    x = random.random((1, 1000))
    y = np.sin(90 * x[0]) + random.normal(0, noise, 1000)
    bound = noise_bound(Problem(("x",), x, y, np.ones(1000)))
    assert bound == pytest.approx(noise / y.std(), rel=0.3, abs=0.005)
    assert noise_bound(Problem(("x",), x, y.round(), np.ones(1000))) == np.inf

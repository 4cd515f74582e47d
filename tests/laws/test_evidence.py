"""What a law may claim on few rows, and what its sub-problems inherit."""

import numpy as np
import pandas as pd
import pytest

from termwise import Formula, SymbolicRegressor
from termwise.search.default.budget import Budget, Work
from termwise.search.default.chain import Chain
from termwise.search.default.recipe import RECIPE
from termwise.search.default.region import Region
from termwise.search.default.settings import Settings
from termwise.search.default.worker import Setup
from termwise.search.laws.lineage import Lineage, run_leg
from termwise.search.laws.refining import leaves_only_noise
from termwise.search.laws.splitting import Split
from termwise.search.laws.terrain import Terrain
from termwise.search.problem import Problem
from termwise.search.rescaling import Rescaling


@pytest.mark.parametrize("rows", [4, 8, 12, 19, 20, 40])
def test_a_line_through_a_parabola_leaves_more_than_noise(rows):
    x = np.linspace(5, 10, rows)
    line = Formula.parse("{}*x + {}".format(*np.polyfit(x, x * x, 1)))
    assert not leaves_only_noise(line, Problem(("x",), x[None], x * x, np.ones(rows)))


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
    region = Region.round(problem, ends, ends, random)
    setup = Setup(region, 30, RECIPE, Settings().grammar, np.array([[0, 1]]))
    terrain = Terrain(problem, Rescaling.of(problem), setup, Budget(Settings(), 300))
    whole = terrain.grounds[0]
    split = Split(*np.split(problem.program(Formula.parse("a + b + 40/c")), [3, 6]))
    for view in range(50, 56):
        lineage = Lineage(view, Chain(whole.constant, view, 256), split)
        _, (front, _), _ = run_leg(terrain, (lineage, Work(400, np.inf, np.inf)))
        assert min(map(front.loss, front.members)) < 1e-4 * problem.y.var()
    part = region.only(split.columns)
    assert part.boxes[1, 0] == pytest.approx(ends[2])
    assert part.boxes.shape == (2, 2, 2)

"""Run by test_cuda.py in a process of its own, since Numba picks its simulator on import."""

import warnings

import numpy as np

from termwise import SGPDTRegressor
from termwise.engine.cuda.scoring import DeviceScorer
from termwise.engine.evaluation import pack
from termwise.engine.programs import CODES, Population
from termwise.engine.randomness import new_stream
from termwise.engine.scoring import Target
from termwise.engine.variation import PrimitiveSet, initialise
from termwise.formula.operators import OPERATORS
from termwise.problem import Problem

warnings.simplefilter("ignore", RuntimeWarning)
random = np.random.default_rng(0)
columns, weights = random.uniform(0.2, 0.9, (3, 150)), random.uniform(1, 2, 150)
y = columns[0] * columns[1] + columns[2]
problem = Problem(("a", "b", "c"), columns, y, weights)


def scores_agree_with_numpy():
    population = Population.empty(150, 20)
    grammar = PrimitiveSet(np.array([CODES[name] for name in OPERATORS]), 3, 0.2, 0.2)
    initialise(population, grammar, 4, 0, new_stream())
    DeviceScorer(pack(columns)).score(population, Target.of(y, weights))
    compared = set()
    for member, loss in enumerate(population.losses):
        formula = problem.formula(population.program(member))
        values = problem.values(formula)
        if not np.isfinite(values).all():
            assert loss == np.inf, formula
        elif 1e-2 * np.abs(values).max() < values.std() and np.abs(values).max() < 50:
            covariance = np.cov(values, y, aweights=weights)
            assert abs(loss - 1 + covariance[0, 1] ** 2 / covariance.diagonal().prod()) < 1e-3, (
                formula
            )
            compared |= set(formula.tree)
    assert compared >= set(OPERATORS), set(OPERATORS) - compared


def sgpdt_finds_what_the_processor_finds():
    options = {"n_external": 2, "n_internal": 3, "population_size": 20}
    cpu, gpu = (SGPDTRegressor(device=d, **options).fit(columns.T, y) for d in ("cpu", "cuda"))
    np.testing.assert_allclose(gpu.predict(columns.T), cpu.predict(columns.T), 1e-5)


scores_agree_with_numpy()
sgpdt_finds_what_the_processor_finds()

"""One seed gives one formula, however and wherever the fit runs."""

import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest

from termwise import SGPDTRegressor, SymbolicRegressor


def formulas(n_jobs=2, seed=0):
    random = np.random.default_rng(0)
    X = random.uniform(1, 3, (5000, 4))
    y = np.sin(X[:, 0] * X[:, 1]) + np.floor(2 * X[:, 2]) + random.normal(0, 0.3, 5000)
    estimators = [SGPDTRegressor(n_external=2, n_internal=10), SymbolicRegressor(max_iter=4000)]
    return [
        str(estimator.set_params(n_jobs=n_jobs, random_state=seed).fit(X, y).formula_)
        for estimator in estimators
    ]


@pytest.fixture(scope="module")
def expected():
    return formulas(n_jobs=1)


@pytest.mark.parametrize("n_jobs", [2, 5])
def test_any_number_of_threads(expected, n_jobs):
    assert formulas(n_jobs) == expected


def test_another_seed_differs(expected):
    assert not set(formulas(seed=1)) & set(expected)


def test_a_new_process(expected):
    script = "from tests.estimators.test_reproducibility import *; print(formulas())"
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, text=True)
    assert (done.stdout.strip(), done.stderr) == (str(expected), "")


def test_concurrent_threads(expected):
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(formulas, [1, 2, 2])) == [expected] * 3


def test_joblib_workers(expected):
    assert joblib.Parallel(2)(joblib.delayed(formulas)() for _ in range(2)) == [expected] * 2


def test_forked_processes(expected):
    method = "fork" if "fork" in multiprocessing.get_all_start_methods() else "spawn"
    formulas()
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.map_async(formulas, [2, 2]).get(timeout=120) == [expected] * 2

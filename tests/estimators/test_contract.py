"""The estimators keep scikit-learn's contract."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from termwise import SGPDTRegressor, SymbolicClassifier, SymbolicRegressor, SyReRegressor

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

REGRESSORS = [
    SymbolicRegressor(max_iter=300, max_size=12, n_jobs=1),
    SGPDTRegressor(n_external=2, n_internal=5, population_size=100, n_jobs=1),
    SyReRegressor(generations=200),
]
X = pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (80, 2)), columns=["u", "v"])
Y = 3 * X.u + 1


@parametrize_with_checks(
    [*REGRESSORS, SymbolicClassifier(max_iter=200, max_size=12, n_jobs=1)],
    expected_failed_checks=lambda estimator: {
        "check_sample_weight_equivalence_on_dense_data": "repeated rows change the random draws"
    },
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", REGRESSORS, ids=lambda e: type(e).__name__)
def test_within_scikit_learns_tools(estimator):
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), clone(estimator))
    grid = {f"{pipeline.steps[-1][0]}__random_state": [0, 1]}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise").fit(X, Y)
    assert search.best_score_ > 0.95
    assert "u" in search.best_estimator_[-1].formula_.variables
    assert pickle.loads(pickle.dumps(search)).predict(X).tolist() == search.predict(X).tolist()
    both = np.column_stack([Y, -X.v])
    assert MultiOutputRegressor(estimator).fit(X, both).score(X, both) > 0.95

"""The linear model beside which `termwise fit` prints its held-out error."""

import numpy as np
import pytest
from sklearn import linear_model, metrics

from termwise import Formula
from termwise.data.dataset import Dataset
from termwise.fitting.holdout import hold_out
from termwise.losses import CLASSIFICATION, Objective

HELD = np.random.default_rng(0).permutation(1200) < 300


def figures(X, y, objective):
    def fit(data):
        count = len(data.classes) if len(data.classes) > 2 else 1
        member = data.member(*[Formula.parse("0")] * count)
        return data.model("given", member, [member])

    return hold_out(Dataset.of(X, y, objective=objective), fit, 0).figures


@pytest.mark.parametrize("classes", [2, 3, 6])
def test_classes_get_logistic_regression(random, classes):
    X = random.normal(size=(1200, 5))
    y = (X @ random.normal(size=(5, classes)) + random.gumbel(size=(1200, classes))).argmax(axis=1)
    theirs = linear_model.LogisticRegression().fit(X[~HELD], y[~HELD]).predict_proba(X[HELD])
    ours = figures(X, y, CLASSIFICATION)["logistic regression"]
    assert ours["log loss"] == pytest.approx(metrics.log_loss(y[HELD], theirs), rel=0.015)


def test_counts_get_a_poisson_glm(random):
    X = random.normal(size=(1200, 3))
    y = random.poisson(np.exp(1 + X @ [0.5, -0.3, 0]))
    theirs = linear_model.PoissonRegressor(alpha=1e-3).fit(X[~HELD], y[~HELD]).predict(X[HELD])
    ours = figures(X, y, Objective("poisson"))["Poisson GLM"]["Poisson deviance"]
    assert ours == pytest.approx(metrics.mean_poisson_deviance(y[HELD], theirs), rel=0.01)


def test_numbers_get_ridge_regression(random):
    X = random.normal(size=(1200, 200))
    y = X @ random.normal(0, 0.03, 200) + random.normal(size=1200)
    theirs = linear_model.RidgeCV(np.logspace(-2, 4, 13)).fit(X[~HELD], y[~HELD]).predict(X[HELD])
    ours = figures(X, y, Objective())["ridge regression"]["RMSE"]
    assert ours == pytest.approx(metrics.root_mean_squared_error(y[HELD], theirs), rel=0.01)

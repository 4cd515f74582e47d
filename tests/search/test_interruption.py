"""A search that is cut short keeps what it had found."""

import signal

import numpy as np
import pytest

from termwise.data.dataset import Dataset
from termwise.fitting.pipeline import fit_default
from termwise.losses import Objective
from termwise.runtime.resources import Resources
from termwise.search.settings import Settings

RANDOM = np.random.default_rng(1)
X = RANDOM.normal(size=(400, 4))
TRUTH = 3 * X[:, 0] + X[:, 1]
Y = TRUTH + RANDOM.normal(0, 2, 400)


def interrupted(data, share, **options):
    """The model, with Ctrl-C pressed once that share of the budget is spent."""
    pressed = []

    def press(spent):
        if spent >= share and not pressed:
            pressed.append(spent)
            signal.raise_signal(signal.SIGINT)

    settings = Settings(**{"max_iter": 20_000, "max_size": 20, **options})
    model, budget = fit_default(data, settings, Resources(progress=press))
    assert budget.interrupted
    return model


@pytest.mark.parametrize("groups", [None, np.arange(400) // 4], ids=["rows", "groups"])
@pytest.mark.parametrize("share", [0, 0.06, 0.16, 0.6], ids=["scout", "laws", "panel", "last"])
def test_a_regression_keeps_its_formula(share, groups):
    model = interrupted(Dataset.of(X, Y, groups=groups), share)
    assert np.std(model.predict(X) - TRUTH) < 0.6


def test_under_a_time_limit():
    model = interrupted(Dataset.of(X, Y), 0, max_iter="auto", max_time=600)
    assert np.std(model.predict(X) - TRUTH) < 0.6


@pytest.mark.parametrize("edges", [[0], [-2, 2]], ids=["two", "three"])
@pytest.mark.parametrize("share", [0, 0.06])
def test_every_class_gets_a_formula(edges, share):
    labels = np.digitize(Y, edges)
    model = interrupted(Dataset.of(X, labels, objective=Objective("log_loss")), share)
    assert np.mean(model.predict(X).astype(int) == np.digitize(TRUTH, edges)) > 0.85

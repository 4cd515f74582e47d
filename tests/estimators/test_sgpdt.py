import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from termwise import Formula, InputError, SGPDTRegressor, load
from termwise.search.sgpdt.chain import PartialModel, Run
from termwise.search.sgpdt.settings import Settings

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.uniform(1, 3, (400, 3)), columns=["mass (kg)", "v", "pi"])
y = X["mass (kg)"] * X["v"] ** 2 + np.sin(3 * X["pi"]) + RANDOM.normal(0, 0.05, 400)


def small(**options):
    return SGPDTRegressor(**{"n_external": 5, "n_internal": 15, "population_size": 200, **options})


@pytest.mark.parametrize(
    "options", [{}, {"min_max": False}, {"selection": "lexicase"}, {"elitism": 5}]
)
def test_it_fits_and_the_printed_formula_is_the_model(options, tmp_path):
    fitted = small(**options).fit(X[:300], y[:300])
    assert fitted.score(X[300:], y[300:]) > 0.98
    assert np.array_equal(fitted.predict(X), Formula.parse(str(fitted.formula_)).evaluate(X))
    fitted.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json") == fitted.model_
    assert (
        pickle.loads(pickle.dumps(fitted)).formula_ == clone(fitted).fit(X[:300], y[:300]).formula_
    )


def test_dt_nm_has_no_min_or_max():
    assert {"min", "max"} & set(small().fit(X, y).formula_.tree)
    assert not {"min", "max"} & set(small(min_max=False).fit(X, y).formula_.tree)


def test_dt_em_is_equivalent():
    variance, mse = small().fit(X, y), small(fitness="mse").fit(X, y)
    assert variance.formula_ == mse.formula_
    pd.testing.assert_frame_equal(variance.history_, mse.history_, rtol=1e-9)


def test_the_history_gives_each_chains_true_error():
    fitted = small(validation_fraction=0).fit(X, y)
    errors = [np.sqrt(np.mean((f.evaluate(X) - y) ** 2)) for f in fitted.staged_formulas()]
    np.testing.assert_allclose(fitted.history_["train_rmse"], errors, rtol=1e-9)
    assert np.all(np.diff(errors) < 1e-5)


def test_work_counts_nodes_times_training_rows():
    # Half of the trees are full, with 3 nodes; the grown half have 1 or 3.
    work = small(n_external=1, n_internal=1, init_depth=2).fit(X, y).work_
    assert work % 360 == 0
    assert 100 * 3 + 100 < work / 360 < 200 * 3


def test_the_chain_ends_in_the_best_window_not_at_a_lucky_generation():
    errors = [9, 0, 9, 9, 3, 2, 3, 9, np.nan]
    trees = [Formula.parse(f"x{k}").tree for k in range(9)]
    models = [PartialModel(1, -2, tree, 0, e) for tree, e in zip(trees, errors, strict=True)]
    run = Run(models, [], Settings(n_internal=4, window=3))
    assert str(run.chain(run.chosen)) == "2 - 2*x3 - 2*x5"
    assert str(run.chain(3)) == "1 - 2*x3"


def test_programs_may_outgrow_their_first_allotment():
    fitted = small(
        n_external=1, n_internal=300, population_size=30, leaf_bias=1, validation_fraction=0
    )
    assert fitted.fit(X, y).formula_.size > 200
    assert fitted.model_.front[0].error == pytest.approx(fitted.history_["train_rmse"].min(), 1e-4)


def test_a_constant_target_leaves_only_rounding_which_is_not_fitted():
    formula = small().fit(X, np.full(len(X), 2.1)).formula_
    assert (formula.size, formula.evaluate({})) == (1, pytest.approx(2.1))


def test_weights_decide_which_rows_matter():
    x = np.tile(np.linspace(1, 2, 50), 2)[:, None]
    target, weights = np.r_[2 * x[:50, 0], -x[50:, 0]], np.repeat([1, 1e-9], 50)
    predicted = small().fit(x, target, sample_weight=weights).predict(x)
    np.testing.assert_allclose(predicted, 2 * x[:, 0], rtol=1e-4)


@pytest.mark.parametrize(("origin", "scale"), [(0, 1e-200), (0, 1e-30), (0, 1e200), (1e9, 1)])
def test_columns_beyond_float32(origin, scale):
    x = origin + scale * X[["v"]].to_numpy()
    error = small().fit(x, 3 * x[:, 0]).predict(x) - 3 * x[:, 0]
    assert np.abs(error).max() < 1e-4 * scale


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((X[:2], y[:2]), "too few rows"),
        ((X, y[:7]), r"shape \(7,\), not \(400,\)"),
        ((X, ["fast"] * 400), "column 'y', row 0.*'fast' is not a number"),
        ((X.assign(v=np.inf), y), "column 'v', row 0.*infinite"),
        ((X, y.where(y.index != 9)), "row 9.*missing"),
        ((X, y, -np.ones(400)), "negative"),
        ((X["v"].to_numpy(), y), "Reshape"),
    ],
)
def test_bad_data_is_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        small().fit(*arguments)


@pytest.mark.parametrize(
    "option",
    [{"n_internal": 0}, {"leaf_bias": 2}, {"selection": "x"}, {"n_jobs": 0}, {"elitism": 200}],
)
def test_bad_options_are_named(option):
    with pytest.raises(InputError, match=next(iter(option))):
        small(**option).fit(X, y)

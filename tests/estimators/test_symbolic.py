import signal

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1

from termwise import ExtrapolationWarning, Formula, InputError, SymbolicRegressor, load
from termwise.data.dataset import Dataset
from termwise.fitting.pipeline import fit_default
from termwise.runtime.resources import Resources
from termwise.search.settings import Settings
from termwise.tables.table import as_table

pytestmark = pytest.mark.filterwarnings("ignore::termwise.errors.ExtrapolationWarning")

ARRAY, Y = make_friedman1(1600, 6, noise=0.5, random_state=0)
X = pd.DataFrame(ARRAY, columns=["a", "b", "flow rate", "d", "e", "unused"])


def quick(**options):
    return SymbolicRegressor(**{"max_iter": 12_000, **options})


@pytest.fixture(scope="module")
def fitted():
    return SymbolicRegressor().fit(X[:800], Y[:800])


def test_it_reaches_the_noise_with_a_short_formula(fitted):
    assert np.std(fitted.predict(X[800:]) - Y[800:]) < 0.55
    assert fitted.formula_.size < 50
    assert "unused" not in fitted.formula_.variables


def test_the_printed_formula_is_the_model(fitted, tmp_path):
    printed = Formula.parse(str(fitted.model_).removeprefix("y = "))
    assert np.array_equal(printed.evaluate(X), fitted.predict(X))
    fitted.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json") == fitted.model_


def test_terms_add_up_and_the_most_important_leads(fitted):
    parts = fitted.explain(X[:800])
    np.testing.assert_allclose(parts.sum(axis=1), fitted.predict(X[:800]))
    assert parts.std().is_monotonic_decreasing


def test_the_front_improves_with_size_and_can_be_chosen_from(fitted):
    front = fitted.front_
    assert np.all(np.diff(front["size"]) > 0)
    assert np.all(np.diff(front["rmse"]) < 0)
    for size, rmse, formula in front.itertuples(index=False):
        model = fitted.model_.select(size)
        assert (model.formula, formula.size) == (formula, size)
        assert np.sqrt(np.mean((model.predict(X[:800]) - Y[:800]) ** 2)) == pytest.approx(rmse)
    with pytest.raises(InputError, match="the sizes are 1, "):
        fitted.select(0)


def test_every_member_is_defined_far_outside_the_training_range(fitted, random):
    far = random.uniform(X[:800].min(), 3.5, (20_000, 6))
    for member in fitted.model_.front:
        assert np.isfinite(fitted.model_.select(member.formula.size).predict(far)).all()


@pytest.mark.parametrize("sign", [1, -1])
def test_a_few_odd_rows_buy_no_pole_where_a_column_runs_on_to_zero(sign, random):
    X = np.column_stack([random.random((100, 2)), np.linspace(0.01, 1, 100)])
    y = np.abs(12 * X[:, 0] - 6) + 3 * (X[:, 1] > 0.5) + random.normal(0, 0.5, 100)
    y[:4] += [3, 1.5, 1, 0.7]
    fitted = SymbolicRegressor().fit(sign * X, y)
    near_zero = fitted.predict(sign * np.array([[0.5, 0.9, 1e-5], [0.5, 0.9, 1e-9]]))
    assert near_zero == pytest.approx(y.mean(), abs=3 * np.ptp(y)), fitted.formula_


def test_far_rows_are_named(fitted):
    rows = X[:4].assign(a=[0.5, 3, 5, -1], unused=99)
    assert fitted.model_.far_rows(rows).tolist() == [False, False, True, True]
    with pytest.warns(ExtrapolationWarning, match="range of 'a'.*rows 2, 3 "):
        fitted.predict(rows)


@pytest.mark.parametrize("max_size", [1, 2, 4, 9, 20])
def test_max_size_holds_in_the_users_units(max_size):
    shifted = quick(max_size=max_size, max_iter=3000).fit(1e9 + ARRAY * 1e3, 1e-9 * Y)
    assert shifted.front_["size"].max() <= max_size


@pytest.mark.parametrize(
    "law",
    [
        "3*a + 2",
        "tanh(a - 2*b + c)",
        "(a + 2*b)/(c + 3)",
        "(a + 1)*(b - 2*c)",
        "exp(0.5*a - b + c)",
    ],
)
def test_structure_beyond_a_sum_of_terms(law, random):
    frame = pd.DataFrame(random.uniform(0.5, 2, (1200, 3)), columns=list("abc"))
    y = Formula.parse(law).evaluate(frame)
    found = SymbolicRegressor().fit(frame[:600], y[:600])
    np.testing.assert_allclose(found.predict(frame[600:]), y[600:], atol=1e-9)
    assert found.formula_.size <= Formula.parse(law).size + 4
    assert found.n_iter_ < 40_000


@pytest.mark.parametrize(
    ("origin", "scale", "slope"),
    [(0, 1e-30, 3), (0, 1e30, 3), (1.7e9, 1e4, 2), (0, 1, 1.23456789e-5)],
)
def test_columns_of_any_magnitude(origin, scale, slope):
    x = origin + scale * ARRAY[:200, :1]
    found = quick().fit(x, slope * x[:, 0])
    assert np.abs(found.predict(x) / slope - x[:, 0]).max() < 1e-8 * scale
    assert found.formula_.size <= 5


def test_a_constant_target():
    assert str(quick().fit(X, np.full(len(X), 7.25)).formula_) == "7.25"


def test_five_rows():
    found = SymbolicRegressor().fit([[1], [2], [3], [4], [5]], [3.1, 4.9, 7.0, 9.1, 10.9])
    assert found.predict([[2.5], [6]]) == pytest.approx([6, 13], abs=0.3)
    assert found.formula_.size <= 5


def test_more_columns_than_rows(random):
    wide = random.normal(size=(100, 1000))
    y = 3 * wide[:, 17] - 2 * wide[:, 800] + random.normal(0, 0.3, 100)
    assert set(SymbolicRegressor().fit(wide, y).formula_.variables) == {"x17", "x800"}


def test_noise_gives_a_constant(random):
    sizes = [
        quick().fit(random.normal(size=(rows, 5)), random.normal(size=rows)).formula_.size
        for rows in (30, 100, 300, 1000, 3000)
    ]
    assert sizes.count(1) >= 4


def test_a_large_table_is_sampled_but_every_row_sets_the_constants(random):
    x = random.uniform(0, 1, (60_000, 2))
    y = 4 * x[:, 0] + 1 + random.normal(0, 0.1, len(x))
    error = np.mean((quick(max_iter=3000).fit(x, y).predict(x) - y) ** 2)
    assert error == pytest.approx(np.var(y - 4 * x[:, 0]), 2e-3)


def test_groups_stop_a_formula_from_learning_subjects_by_heart(random):
    subject = np.repeat(np.arange(60), 40)
    rows = np.column_stack(
        [random.uniform(0, 1, len(subject)), random.uniform(1, 2, (60, 3))[subject]]
    )
    y = 6 * rows[:, 0] + random.normal(0, 1, 60)[subject] + random.normal(0, 0.1, len(subject))
    seen = subject < 20
    naive = quick().fit(rows[seen], y[seen])
    grouped = quick().fit(rows[seen], y[seen], groups=subject[seen])
    assert grouped.formula_.variables == ("x0",)
    assert grouped.score(rows[~seen], y[~seen]) > naive.score(rows[~seen], y[~seen])


def test_weights_decide_which_rows_matter():
    x = np.tile(ARRAY[:300, :1], (2, 1))
    y, weights = np.r_[2 * x[:300, 0], -x[300:, 0]], np.repeat([1, 1e-9], 300)
    np.testing.assert_allclose(
        quick().fit(x, y, sample_weight=weights).predict(x), 2 * x[:, 0], atol=1e-5
    )


def test_a_time_limit_replaces_the_automatic_budget():
    assert 0 < SymbolicRegressor(max_time=0.05).fit(X, Y).n_iter_ < 40_000


@pytest.mark.parametrize("rows", [300, 1600])
def test_ctrl_c_keeps_the_best_so_far(rows):
    def press(share):
        if share > 0.2:
            signal.raise_signal(signal.SIGINT)

    table = as_table(X[:rows])
    data = Dataset.of(table, Y[:rows])
    model, budget = fit_default(data, Settings(max_iter=40_000), Resources(progress=press))
    assert budget.interrupted
    assert budget.steps < 10_000
    assert np.std(model.predict(X) - Y) < 0.6 * Y.std()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize("option", [{"max_size": 0}, {"max_iter": "many"}, {"max_time": -1}])
def test_bad_options_are_named(option):
    with pytest.raises(InputError, match=next(iter(option))):
        SymbolicRegressor(**option).fit(X, Y)

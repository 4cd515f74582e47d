"""Frames with categories, gaps and dates, and numbers of awkward sizes."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor

from termwise import DataWarning, ExtrapolationWarning, InputError, SymbolicRegressor, load

pytestmark = pytest.mark.filterwarnings("ignore::termwise.errors.DataWarning")
RANDOM = np.random.default_rng(0)
U = RANDOM.uniform(size=200)


def fit(X, y, **options):
    return SymbolicRegressor(**{"max_iter": 6000, **options}).fit(X, y)


@pytest.mark.parametrize(
    ("x", "y", "size"),
    [
        (U, np.full(200, 7.25), 1),
        (1e-30 * (1 + U), 3e-30 * (1 + U), 3),
        (1e30 * (1 + U), 3e30 * (1 + U), 3),
        (U, 1e9 + U, 3),
        (U, 1.23456789e-5 * U, 3),
        (1.7e9 + 86400 * U, 20 + 1e-4 * 86400 * U, 7),
        (np.column_stack([U, U]), 2 * U + 1, 5),
        (U[:5], 2 * U[:5] + 1, 5),
    ],
)
def test_awkward_numbers(x, y, size):
    X = x.reshape(len(y), -1)
    fitted = fit(X, y)
    assert fitted.formula_.size <= size
    assert np.abs(fitted.predict(X) - y).max() <= 1e-9 * np.ptp(y) + 1e-15 * y.max()


def test_two_columns_of_two_thousand(random):
    X = random.normal(size=(100, 2000))
    y = 2 * X[:, 7] - 3 * X[:, 1500] + random.normal(0, 0.1, 100)
    assert set(fit(X, y, max_iter="auto").formula_.variables) == {"x7", "x1500"}


def test_categories_and_gaps_match_boosting(random):
    kind = random.choice(list("abcdef"), 4000)
    offset = pd.Series([0, 3, 0, -4, 2, 0], list("abcdef"))[kind].to_numpy()
    slope = pd.Series([1, 1, 3, 1, -2, 1], list("abcdef"))[kind].to_numpy()
    x, z, lost = (
        random.uniform(0, 4, 4000),
        random.normal(size=4000),
        random.random((2, 4000)) < 0.1,
    )
    y = offset + slope * x + z + 3 * lost[1] + random.normal(0, 0.5, 4000)
    X = pd.DataFrame({"kind": pd.Categorical(kind), "x": x, "z": z})
    X.loc[lost[0], "x"] = X.loc[lost[1], "z"] = np.nan
    ours = fit(X[:2000], y[:2000], max_iter="auto")
    peer = HistGradientBoostingRegressor(random_state=0).fit(X[:2000], y[:2000])
    assert ours.score(X[2000:], y[2000:]) > peer.score(X[2000:], y[2000:]) - 0.02
    for part in ('(kind == "c")', '(kind == "d")', '(kind == "e")', "missing(z)", "fill(x, "):
        assert part in str(ours.formula_)
    row = ours.predict({"kind": ["c", "c", "d", "d"], "x": [1, 3, 1, 3], "z": [0] * 4})
    assert row == pytest.approx([3, 9, -3, -1], abs=0.4)


@pytest.mark.parametrize("size", [3, 4, 7, 12])
def test_the_size_limit_counts_tests_as_printed(size):
    X = pd.DataFrame({"k": np.resize(list("abc"), 200), "x": np.where(U < 0.1, np.nan, U)})
    front = fit(X, 5 * (X.k == "b") + U, max_size=size, max_iter=1500).front_
    assert 1 < front["size"].max() <= size or size < 5


FRAME = pd.DataFrame(
    {
        "n": np.arange(60) % 7,
        "on": np.arange(60) % 3 == 0,
        "fuel": np.resize(["petrol", "petrol", "diesel", "petrol", "gas"], 60),
        "day": pd.date_range("2021-03-04", periods=60, freq="2D"),
    }
)
TARGET = 2 * FRAME.n + 5 * FRAME.on + 7 * (FRAME.fuel == "diesel") + np.arange(60)


@pytest.fixture(scope="module")
def mixed():
    return fit(FRAME, TARGET, max_iter=20_000)


def test_a_date_is_days_since_a_stated_origin(mixed, tmp_path):
    assert mixed.predict(FRAME) == pytest.approx(TARGET, abs=1e-9)
    assert "where day is in days since 2021-03-04" in str(mixed.model_)
    mixed.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json") == mixed.model_
    row = {"n": 0, "on": False, "fuel": "gas", "day": "2021-03-08 12:00"}
    assert mixed.predict(row) == pytest.approx([2.25])


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        lambda X: pl.from_pandas(X).cast({"fuel": pl.Categorical, "day": pl.Date}),
        lambda X: X.convert_dtypes(),
        lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
        lambda X: X.astype({"fuel": "category"}).set_axis(range(100, 160)),
        lambda X: X.astype(object),
        lambda X: X.assign(day=X.day.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
        lambda X: X.assign(day=X.day.dt.date),
        lambda X: X.to_dict("list"),
    ],
)
def test_every_kind_of_frame_gives_the_same_formula(mixed, convert):
    assert fit(convert(FRAME), TARGET.tolist(), max_iter=20_000).formula_ == mixed.formula_
    assert mixed.predict(convert(FRAME)).tolist() == mixed.predict(FRAME).tolist()


def test_rows_as_lists(mixed):
    rows = FRAME.to_numpy().tolist()
    assert mixed.predict(rows).tolist() == mixed.predict(FRAME).tolist()
    assert '(x2 == "diesel")' in str(fit(rows, TARGET, max_iter=20_000).formula_)


@pytest.mark.parametrize(
    "column",
    [pd.array([1, None], "Int64"), pd.array([True, None], "boolean"), pl.Series([1, None])],
)
def test_nullable_columns(mixed, column):
    row = {"n": [0, 0], "on": column, "fuel": ["gas"] * 2, "day": ["2021-03-04"] * 2}
    assert mixed.predict(row) == pytest.approx([5, np.nan], nan_ok=True)


def test_an_unseen_category_passes_no_test(mixed):
    with pytest.warns(ExtrapolationWarning, match="'fuel'.*'steam', in row 0"):
        assert mixed.predict(FRAME[:1].assign(fuel="steam")) == pytest.approx([5])


def test_messages_name_the_place(mixed):
    with pytest.raises(InputError, match=r"column 'n', row 3.*infinite"):
        fit(FRAME.assign(n=np.where(FRAME.index == 3, np.inf, 1)), TARGET)
    with pytest.raises(InputError, match=r"column 'y', row 2.*missing"):
        fit(FRAME, TARGET.mask(FRAME.index == 2))
    with pytest.raises(InputError, match="no column 'fuel'"):
        mixed.predict(FRAME.drop(columns="fuel"))
    with pytest.raises(InputError, match="limit of 1,000 categories"):
        fit({"k": [f"k{n % 1001}" for n in range(5000)]}, np.arange(5000))


def test_the_user_is_told_what_is_set_aside():
    X = pd.DataFrame({"x": U, "year": np.arange(200), "copy": U, "same": 1, "leak": 1e3 * U**2})
    X["Unnamed: 0"], X["CustomerId"] = np.arange(200), RANDOM.permutation(200)
    X["note"] = [f"call number {k}" for k in range(200)]
    with warnings.catch_warnings(record=True, action="always", category=DataWarning) as caught:
        fitted = fit(X, U**2, max_iter=10)
    told = " ".join(str(warning.message) for warning in caught)
    assert [name for name in X if repr(name) not in told] == ["x", "year"]
    assert "'leak' all but equals" in told
    assert fitted.predict(X.to_numpy()).tolist() == fitted.predict(X).tolist()


def test_a_target_may_have_the_name_of_an_argument():
    assert str(fit({"x": U}, pd.Series(2 * U, name="groups")).model_) == "groups = 2*x"


def test_a_code_saved_with_a_decimal_point_is_the_same_category(command, tmp_path):
    codes = pd.Series(np.arange(200) % 3, dtype="category")
    fit({"code": codes}, 5.0 * (codes == 1)).save(tmp_path / "model")
    (tmp_path / "data").write_text("code,other\n1.0,a\n2.0,b\n")
    assert command("predict", tmp_path / "model", tmp_path / "data") == (
        0,
        "prediction\n5\n0\n",
        "",
    )

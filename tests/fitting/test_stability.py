import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from termwise import Formula, InputError, SymbolicClassifier, SymbolicRegressor
from termwise.data.dataset import Dataset
from termwise.fitting import stability
from termwise.losses import CLASSIFICATION, Objective
from termwise.runtime.budget import Budget


def model_of(data, *texts):
    member = data.member(*map(Formula.parse, texts))
    return data.model("termwise", member, [member])


@pytest.fixture
def table(random):
    X = pd.DataFrame(random.uniform(1, 2, (80, 3)), columns=["a", "b", "c"])
    return X, 3 * X.a + random.normal(0, 0.1, 80)


@pytest.fixture
def searches(monkeypatch):
    """What each refit was given. The search finds `a`, and the fourth is interrupted."""
    calls = []

    def search(data, settings, resources):
        calls.append((data, settings, resources))
        budget = Budget()
        budget.interrupted = len(calls) == 4
        return model_of(data, "a"), budget

    monkeypatch.setattr(stability, "fit_default", search)
    return calls


def test_halves_keep_groups_whole_and_every_class(random):
    groups = np.repeat(np.arange(21), 3)
    y = np.select([groups == 0, groups < 7], ["rare", "some"], "most")
    data = Dataset.of(random.normal(size=(63, 2)), y, groups=groups, objective=CLASSIFICATION)
    drawn = list(itertools.islice(stability.halves(data, random), 10))
    for half, other in zip(drawn[::2], drawn[1::2], strict=True):
        assert set(groups[half]) & set(groups[other]) == {0}
        assert np.unique(y[half], return_counts=True)[1].tolist() == [21, 3, 9]
    assert len({half.tobytes() for half in drawn}) == 10
    with pytest.raises(InputError, match="2 groups"):
        next(stability.halves(replace(data, groups=groups % 3), random))


def test_terms_are_counted_by_their_columns_inside_an_outer_function(table):
    texts = "2*(a*b + c)/3 + 1", "2*exp(0.1*b*a + 0.2*a)", "a + log(a) + b"
    model, *refits = (model_of(Dataset.of(*table), text) for text in texts)
    assert stability.recurrences(model, refits) == [
        ("column", ("a",), 1, True),
        ("column", ("b",), 1, True),
        ("column", ("c",), 0, True),
        ("term", ("a",), 1, False),
        ("term", ("a", "b"), 0.5, True),
        ("term", ("b",), 0.5, False),
        ("term", ("c",), 0, True),
    ]


def test_an_estimator_is_refitted_repeatably_and_left_as_it_was(table, tmp_path):
    X, y = table
    est = SymbolicRegressor(max_iter=200, n_jobs=1, checkpoint=tmp_path / "mine").fit(X, y)
    est.checkpoint.write_text("mine")
    before = dict(vars(est))
    shares = est.stability(X.to_numpy(), y, count=2)
    assert shares.columns.tolist() == ["kind", "names", "share", "in_formula"]
    assert shares.iloc[0].tolist() == ["column", ("a",), 1, True]
    first, second = ([m.member.error for m in est.refits(X, y, count=2)] for _ in range(2))
    assert first == second
    assert first[0] != first[1]
    assert [name for name in before if vars(est)[name] is not before[name]] == []
    assert est.checkpoint.read_text() == "mine"
    with pytest.raises(InputError, match="'b' is new, absent or changed"):
        est.stability(X.assign(b=np.where(X.b > 1.5, "high", "low")), y)


def test_a_classifier_saved_from_python(table, command, tmp_path):
    X, y = table[0], np.where(table[1] > 4.5, 10, 2)
    est = SymbolicClassifier(max_iter=200, n_jobs=1).fit(X, y)
    with pytest.raises(InputError, match="each of the model's classes"):
        est.stability(X, y + 1)
    est.save(model := tmp_path / "model.json")
    X.assign(y=y).to_csv(data := tmp_path / "data.csv", index=False)
    brief = "--refits", 2, "--max-iter", 200, "--jobs", 1
    status, out, _ = command("stability", model, data, *brief, "-o", tmp_path / "page.html")
    assert (status, "100%  yes             a\n" in out) == (0, True)
    assert "of 2 fresh searches" in (tmp_path / "page.html").read_text("utf-8")


def test_the_command_refits_as_the_model_was_fitted(table, command, tmp_path, searches):
    X, y = table
    X["code"] = np.arange(80) % 3
    fitted = Dataset.of(X.astype({"code": "category"}), y, objective=Objective("quantile", 0.9))
    replace(model_of(fitted, "3*a"), monotonic={"a": 1}).save(model := tmp_path / "model.json")
    X.assign(y=y, w=X.b, site=np.arange(80) // 8).to_csv(data := tmp_path / "d.csv", index=False)
    status, out, err = command("stability", model, data, "--weight", "w", "--group", "site")
    assert (status, "after 3 of 20" in err, "of 3 fresh" in out) == (0, True, True)
    half, settings, _ = searches[0]
    assert (half.objective, settings.monotonic_cst) == (fitted.objective, {"a": 1})
    assert (half.columns, settings.max_size) == (fitted.columns, 9)
    assert np.bincount(half.groups).tolist() == [8] * 5
    b = half.problem.by_name["b"]
    np.testing.assert_allclose(half.problem.weights, b / b.mean())
    assert "--target" in command("stability", data)[2]

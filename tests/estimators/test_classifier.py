import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from termwise import InputError, SymbolicClassifier, load
from termwise.report import report
from tests.export import runners

pytestmark = pytest.mark.filterwarnings("ignore::termwise.errors.ExtrapolationWarning")
X = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (3000, 2)), columns=["a", "b"])


def fit(X, y, **options):
    return SymbolicClassifier(**{"max_iter": 4000, "max_size": 20, **options}).fit(X, y)


@pytest.mark.parametrize("classes", [2, 4])
def test_probabilities_agree_with_logistic_regression(classes, random):
    logits = X.to_numpy() @ random.normal(0, 2, (2, classes))
    y = np.argmax(logits + random.gumbel(size=logits.shape), axis=1)
    ours, theirs = fit(X, y), LogisticRegression(C=1e6).fit(X, y)
    assert np.abs(ours.predict_proba(X) - theirs.predict_proba(X)).mean() < 0.02
    assert ours.model_.member.error == pytest.approx(log_loss(y, ours.predict_proba(X)))


def test_exclusive_or_with_finite_constants():
    found = fit(X[:600], (X.a * X.b > 0)[:600])
    assert found.score(X[600:], (X.a * X.b > 0)[600:]) > 0.98
    assert np.abs(found.formula_.evaluate(X)).max() < 500


@pytest.mark.parametrize("labels", [("no", "yes"), (False, True), (10, 2), (-1.0, 1.0)])
def test_any_labels_survive_saving(labels, tmp_path):
    y = np.array(labels)[(X.a[:100] > 0).astype(int)]
    fit(X[:100], y).save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").predict({"a": [-0.8, 0.8], "b": [0, 0]}).tolist() == [
        *labels
    ]


@pytest.fixture(scope="module")
def iris():
    data = load_iris(as_frame=True)
    y = pd.Series(data.target_names[data.target], name="species")
    return data.data, y, fit(data.data, y).model_


@pytest.mark.parametrize("target", ["python", "c", "sqlite"])
def test_exports_give_probabilities_or_the_class(iris, target, tmp_path):
    rows, _, model = iris
    language, rows = target.removesuffix("ite"), rows[[c.name for c in model.used]]
    cases = [(model.export(language, label), rows) for label in (None, *model.classes)]
    numbers, *chances = getattr(runners, target)(cases, tmp_path)
    np.testing.assert_allclose(np.transpose(chances), model.predict_proba(rows), 1e-12)
    assert np.array(model.classes)[numbers.astype(int)].tolist() == model.predict(rows).tolist()


def test_the_smallest_member_gives_the_classes_shares(iris):
    assert iris[2].front[0].error == pytest.approx(np.log(3), abs=0.01)


def test_each_class_is_explained(iris):
    rows, y, model = iris
    assert np.mean(model.predict(rows) == y) > 0.95
    assert "log-odds(species is virginica) = " in str(model)
    assert "P(species is setosa)" in report(model, rows, y)
    parts = [part for name, part in model.explain(rows).items() if name.startswith("virginica: ")]
    np.testing.assert_allclose(sum(parts), model.formulas[2].evaluate(rows))


@pytest.mark.parametrize("labels", [("cold", "hot"), (False, True)])
def test_the_command_tells_classes_from_numbers(command, tmp_path, labels):
    data, model = tmp_path / "data.csv", tmp_path / "model.json"
    frame = X[:200].assign(state=np.array(labels)[(X.a[:200] > X.b[:200]).astype(int)])
    frame.to_csv(data, index=False)
    _, out, told = command("fit", data, "--target", "state", "--max-iter", 3000, "-o", model)
    assert "2 classes, so this is a classifier" in told
    assert "log loss" in out
    assert (
        load(model).formula == SymbolicClassifier(max_iter=3000).fit(X[:200], frame.state).formula_
    )
    assert (
        command("predict", model, data)[1].lower().startswith(f"prediction,p({labels[0]}),".lower())
    )
    assert float(command("score", model, data)[1].split()[-1]) > 0.97
    assert command("report", model, data)[0] == command("show", model, data, "--row", 1)[0] == 0


def test_one_class_is_refused():
    with pytest.raises(InputError, match="1 class"):
        fit(X, ["same"] * len(X))

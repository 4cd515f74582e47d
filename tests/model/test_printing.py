"""What people read: figures, shares, odds ratios and scorecards."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from termwise import Formula, InputError, Model, load
from termwise.losses import CLASSIFICATION
from termwise.model import Column, Member
from termwise.model.figures import figure, with_error
from termwise.model.scores import auc, summary

COLUMNS = (
    Column("age", 18, 60, 39),
    Column("income", 1000, 20000, 10500),
    Column("overtime", levels=("No", "Yes")),
)
RISK = (
    '0.833*(overtime == "Yes") - 0.0488*age + 0.11*max(age - 50, 0) - income/13000'
    " + 0.6*(25 > age) + 4.1e-6*(age - 40)*(income - 10000) + 1.9"
)


@pytest.fixture
def rows(random):
    ages, incomes = random.integers(18, 61, 400), random.uniform(1000, 20000, 400).round()
    overtime = random.choice(["No", "Yes"], 400)
    return pd.DataFrame({"age": ages, "income": incomes, "overtime": overtime})


def model_of(*texts, classes=()):
    loss = "log_loss" if classes else "squared_error"
    formulas = tuple(map(Formula.parse, texts))
    return Model(formulas, "y", COLUMNS, (), "given", loss=loss, classes=classes)


@pytest.fixture
def shown(command, rows, tmp_path):
    def show(model, *arguments):
        member = Member(model.formulas, 55284.0, model.importance(rows))
        (model := replace(model, front=(member,))).save(tmp_path / "model")
        assert load(tmp_path / "model") == model
        return command("show", tmp_path / "model", *arguments)[1]

    return show


def test_figures():
    values = (55284, -1234567.8, 1985, 0.25, -0.0, 1.5e-7, 2.5e20, np.nan, np.inf)
    assert " ".join(map(figure, values)) == "55,280 -1,235,000 1985 0.25 0 1.5e-7 2.5e20 nan inf"


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (212.68358, 6.947, "212.7 +/- 6.9"),
        (2, 0.0996, "2.00 +/- 0.10"),
        (55284.3, 1234, "55,300 +/- 1200"),
        (-0.001, 0.5, "0.00 +/- 0.50"),
        (6.67432e-11, 1.5e-14, "6.6743e-11 +/- 1.5e-14"),
        (3.14159265358979, 2e-16, "3.141592654 +/- 2e-16"),
        (0.123456789, 0, "0.123456789 +/- 0"),
    ],
)
def test_a_value_has_the_digits_of_its_error(value, error, text):
    assert with_error(value, error) == text


@pytest.mark.parametrize("form", ["{}", "3*exp({})", "1 + 2/(1 + exp({}))", "max({}, 0)", "{} > 1"])
def test_each_term_has_a_line_and_its_share(shown, rows, tmp_path, form):
    model = model_of(form.format("0.05*age - 0.0001*income + 2"))
    out, sizes = shown(model), np.array([0.05 * rows.age.std(), 0.0001 * rows.income.std()])
    first, second = (f"{share:.0%}" for share in sizes / sizes.sum())
    assert re.search(rf"0.05\*age +# {first}\n +- 0.0001\*income  # {second}\n +\+ 2,?\n", out)
    assert Formula.parse(out.split("\n\n")[0].removeprefix("y = ")) == model.formula
    assert re.search(r"\d  -0.0001\*income\n", out)
    assert "55,284" in out
    assert "#" not in str(model)
    assert sum(model.explain(rows).values()) == pytest.approx(model.predict(rows))
    rows.assign(age=40).to_csv(tmp_path / "rows.csv", index=False)
    assert "+2  0.05*age\n" in shown(model, tmp_path / "rows.csv", "--row", 1)


def test_a_lone_term_has_no_share(shown):
    assert "#" not in shown(model_of("2*age + 1"))


def test_odds_ratios(shown):
    assert shown(model_of(RISK, classes=("stays", "leaves"))).split("\n\n")[1].splitlines() == [
        "Odds that y is leaves, against stays",
        "  x2.3    if overtime is Yes",
        "  x0.952  per unit of age, besides its other terms",
        "  x1.12   per unit of age above 50, besides its other terms",
        "  x0.926  per 1000 of income, besides its other terms",
        "  x1.82   if age is below 25, besides its other terms",
    ]
    out = shown(model_of("2*log(income)", "0", "sin(age)", classes=("a", "b", "c")))
    assert re.findall("Odds.*\n.*", out) == [
        "Odds that y is a, against b\n  x4      per doubling of income"
    ]
    out = shown(model_of("min(age, 18.5) + max(income, 5000)/1000", classes=(0, 1)))
    assert "x1.11   per 0.1 of age up to 18.5\n  x1.01   per 10 of income above 5000\n" in out
    assert "Odds" not in shown(model_of(RISK))


def by_hand(card, rows):
    """The probabilities that someone would get who has only the card's text."""
    total = np.zeros(len(rows))
    for points, words in re.findall(r"^ +([-+]\d+)  (\w.*)", card, re.MULTILINE):
        if fact := re.fullmatch(r"if (\w+) is (below )?(\w+)", words):
            column = rows[fact[1]]
            total += int(points) * (column < int(fact[3]) if fact[2] else column == fact[3])
        else:
            unit, what, start = re.fullmatch(r"per (\S+) of (.*?)(?: above (\d+))?", words).groups()
            amount = (rows[what] - int(start)).clip(0) if start else rows.eval(what)
            unit = 1 if unit == "unit" else float(unit.replace(",", ""))
            total += np.round(int(points) * amount / unit)
    totals, chances = np.array(re.findall(r"(-?\d+) +(\d+)%", card), int).T
    return chances[np.abs(np.subtract.outer(np.asarray(total), totals)).argmin(axis=1)] / 100


@pytest.mark.parametrize(("label", "column"), [(None, 1), ("stays", 0)])
def test_a_scorecard_gives_nearly_the_probabilities(rows, label, column):
    model = model_of(RISK, classes=("stays", "leaves"))
    errors = by_hand(model.export("scorecard", label), rows) - model.predict_proba(rows)[:, column]
    assert np.abs(errors).max() < 0.05
    assert np.abs(errors).mean() < 0.02


def test_a_category_cannot_add_a_line_to_a_scorecard():
    card = model_of('(overtime == "a\\n  +99  if b")', classes=(0, 1)).export("scorecard")
    assert "+29  if overtime is a<U+000A>  +99  if b\n" in card


@pytest.mark.parametrize(
    ("texts", "classes", "cause"),
    [
        (["age"], (), "predicts numbers"),
        (["0", "age", "income"], (0, 1, 2), "this model has 3"),
        (["tanh(age + income)"], (0, 1), "function round its sum"),
        (["1/(age - 30)"], (0, 1), "no finite value"),
        (["age" + "*sin(age)" * 6], (0, 1), "too long"),
        (["2"], (0, 1), "the same probability"),
    ],
)
def test_a_scorecard_is_refused_where_it_cannot_apply(texts, classes, cause):
    with pytest.raises(InputError, match=cause):
        model_of(*texts, classes=classes).export("scorecard")


@pytest.mark.parametrize("classes", [2, 4])
def test_auc_is_that_of_scikit_learn(random, classes):
    y, weights = random.integers(classes, size=200), random.uniform(0.1, 2, 200)
    votes = random.integers(1, 4, (200, classes)) + np.eye(classes)[y]
    chances = votes / votes.sum(axis=1, keepdims=True)
    theirs = chances[:, 1] if classes == 2 else chances
    expected = roc_auc_score(y, theirs, sample_weight=weights, multi_class="ovr")
    assert auc(y, chances, weights) == pytest.approx(expected)
    assert "AUC" not in summary(CLASSIFICATION, 0 * y, chances)

import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from termwise import Formula
from termwise.data.dataset import Dataset
from termwise.formula.printer import write_name
from termwise.losses import CLASSIFICATION
from termwise.report import plot_effect, report
from termwise.tables.table import as_table
from tests.strategies import ODD_NAMES


def fitted(text, X, target="y"):
    formula, table = Formula.parse(text), as_table(X)
    data = Dataset.of(table, formula.evaluate(X) + np.sin(np.arange(len(X))), target, whole=True)
    member = data.member(formula)
    return data.model("termwise", member, [member]), data.problem.y


def test_the_page_in_a_browser(tmp_path, random):
    X = pd.DataFrame(random.uniform(1, 2, (50, len(ODD_NAMES))), columns=ODD_NAMES)
    text = " + ".join(f"{k + 1}*log({write_name(name)})" for k, name in enumerate(ODD_NAMES))
    model, y = fitted(text, X, target="<img src=x></title><!--")
    (tmp_path / "report.html").write_text(report(model, X, y, [model] * 2), "utf-8")
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("google-chrome")
        page = playwright.chromium.launch(executable_path=program).new_page()
        problems, requests = [], []
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.set_viewport_size({"width": 375, "height": 700})
        page.goto((tmp_path / "report.html").as_uri())
        for field, name in zip(page.locator("input").all(), ODD_NAMES, strict=True):
            field.fill(repr(float(X[name][0])))
        assert float(page.inner_text("output")) == pytest.approx(model.predict(X)[0], 1e-12)
        page.locator("input").first.fill("-1")
        assert page.inner_text("output") == "undefined"
        assert "outside" in page.inner_text("#remark")
        labels = page.locator("label").all_inner_texts()
        assert [label.split(" fitted")[0] for label in labels] == ODD_NAMES
        assert set(page.locator("td:first-child").all_text_contents()) == set(ODD_NAMES)
        assert page.inner_text("h1").endswith(model.target)
        assert (page.locator("b, img").count(), page.locator("svg").count()) == (0, 15)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert (problems, requests) == ([], [(tmp_path / "report.html").as_uri()])


def test_a_million_rows_make_a_small_page(random):
    X = pd.DataFrame(random.uniform(size=(10**6, 2)), columns=["a", "b"])
    model, y = fitted("a*b", X)
    assert len(report(model, X, y).encode()) < 2_000_000


def test_contributions_and_effects():
    X = pd.DataFrame({"a": [1.0, 2, 3], "b": [10.0, 30, 20]})
    model = fitted("a*b - 2*a + 5", X)[0]
    terms = {"a*b": [10, 60, 60], "-2*a": [-2, -4, -6], "5": [5, 5, 5]}
    assert {k: v.tolist() for k, v in model.explain(X).items()} == terms
    assert {k: v.tolist() for k, v in model.explain(X, "column").items()} == {
        "a": [-8, 0, 18],
        "b": [-10, 20, 0],
    }
    assert model.importance() == model.importance(X)
    assert model.importance().columns == pytest.approx(
        {"b": np.std([-10, 20, 0]), "a": np.std([-8, 0, 18])}, 1e-3
    )
    grid, mean = plot_effect(model, X, "a").axes[0].lines[-1].get_data()
    np.testing.assert_allclose(mean, 18 * grid + 5)


def test_the_terms_within_an_outer_function_are_listed():
    X = pd.DataFrame({"S": [1.0, 2, 3], "b": [1.0, 5, 3]})
    model, y = fitted("2*exp(0.5*S - 0.1*b)", X)
    rows = re.findall(
        '<div class="term">(.*?)</div>(?:<small>± (.*?)<)?', report(model, X, y), re.S
    )
    assert [size for _, size in rows] == ["", "0.408", "0.163"]
    assert re.sub(r"<.*?>|\s", "", rows[0][0]) == "=2·exp(S\N{PRIME}),where"


def band(figure):
    """Its lowest and highest values at the left end."""
    x, y = figure.axes[0].collections[0].get_paths()[0].vertices.T
    return y[x == x.min()].min(), y[x == x.min()].max()


def test_a_band_holds_the_middle_of_the_refits():
    X = pd.DataFrame({"a": [1.0, 2, 3], "b": [10.0, 30, 20]})
    refits = [fitted(text, X)[0] for text in ("10*a", "b")]
    assert band(plot_effect(fitted("a", X)[0], X, "a", refits)) == pytest.approx((10.5, 19.5))


def test_refits_may_count_days_and_classes_otherwise():
    X = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=9)})

    def classifier(text, rows, classes):
        data = Dataset.of(rows, np.arange(len(rows)) % 2, objective=CLASSIFICATION)
        member = data.member(Formula.parse(text))
        return replace(data.model("termwise", member, [member]), classes=classes)

    model, same = classifier("day - 1", X, (2, 10)), classifier("-2 - day", X[3:], (10, 2))
    assert band(plot_effect(model, X, "day", [same])) == pytest.approx([1 / (1 + np.exp(-1))] * 2)


def test_the_commands(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X = pd.DataFrame({"a": [1.0, 2, 3], "b": [10.0, 30, 20]})
    model, y = fitted("max(a, 0)*b", X)
    model.save("model.json")
    X.assign(y=y).to_csv("data.csv", index=False)
    assert command("export", "model.json", "--to", "C") == (0, model.export("c"), "")
    status, out, err = command("export", "model.json", "--to", "spreadsheet", "--simplify")
    assert (status, out) == (0, "=IF(COUNT(A2, B2)<2, NA(), A2*B2)\n")
    assert "B2 is 'b'" in err
    assert command("report", "model.json", "data.csv", "-o", "report.html")[0] == 0
    assert "<math" in (tmp_path / "report.html").read_text("utf-8")
    assert "12.47  b" in command("show", "model.json")[1]
    assert "+20  b" in command("show", "model.json", "data.csv", "--row", 2)[1]
    assert command("show", "model.json", "--row", 2)[0] == 2

"""Every export, compiled or run for real, agrees with `predict`."""

import json
import subprocess
from dataclasses import replace
from functools import cache
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.mathtext import MathTextParser

from termwise import Formula, InputError, Model, SGPDTRegressor
from termwise.formula.operators import OPERATORS
from termwise.formula.printer import write_name
from termwise.formula.tree import Variable, compute, fold
from termwise.model import Column
from tests.export import runners
from tests.strategies import MODEST, NAMES, ODD_NAMES, formulas

pytestmark = pytest.mark.filterwarnings("ignore::termwise.errors.ExtrapolationWarning")

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "a": [0, 0, 1, -1, 2, -3, 0, 7, -2, 1, 3, 5],
        "b": [0, 2, 0, -2, 3, 2, -1, 2, 0, 1, -1, 4],
        "c": [0.0, *RANDOM.uniform(-2, 2, 11).round(6)],
    }
)
TARGETS = {
    "python": runners.python, "numpy": runners.numpy, "c": runners.c, "cpp": runners.cpp,
    "java": runners.java, "javascript": runners.javascript, "sql/sqlite": runners.sqlite,
    "sql/duckdb": runners.duck, "postgresql": runners.postgresql,
    "spreadsheet": runners.spreadsheet,
}  # fmt: skip
TABULAR = ("sql", "postgresql", "spreadsheet")


def model_of(formula, **options):
    columns = tuple(Column(name, -9.0, 9.0, 0.0) for name in formula.variables)
    return Model((formula,), "y */ \\u000a\n</script>", columns, (), "termwise", **options)


@cache
def cases():
    """Models, each with its rows. Hypothesis draws a batch, so that compilers run only once."""
    drawn = []
    numbers = MODEST | st.sampled_from([1e-300, -2.5e-17, 1.2345678901234567, 1e22, -3e200])

    @settings(max_examples=150, database=None)
    @given(formulas(numbers=numbers))
    def draw(formula):
        drawn.append(formula)

    draw()
    for name, operator in OPERATORS.items():
        drawn += [
            Formula((*map(Variable, order[: operator.arity]), name)) for order in ("ab", "ca")
        ]
    texts = [
        "3",
        "-0.5",
        "1/3",
        "1e-300*a + 1e300*c",
        "a - -2",
        "-(-a)",
        "a/b/2",
        "a - (b - c)",
        "(-2)**a",
        "c**0.5",
    ]
    texts += [
        "min(log(c), 1)",
        "max(1, sqrt(c))",
        "log(c)**0",
        "1**log(c)",
        "1/(1 + exp(900*c))",
        "a/0",
        "(a - 8)**0.3333333333333333",
        "(a - 8)**(1/b)",
    ]
    models = [model_of(formula) for formula in [*drawn, *map(Formula.parse, texts)]]
    found = [
        (model, ROWS) for model in [*models, model_of(Formula.parse("a/c"), limits=(-1.0, 2.0))]
    ]

    odd = Formula.parse(
        " + ".join(f"{k + 1}*{write_name(name)}" for k, name in enumerate(ODD_NAMES))
    )
    odd = Formula.parse(f"min({odd}, sqrt({odd}))")
    found.append(
        (model_of(odd), pd.DataFrame(RANDOM.uniform(size=(3, len(ODD_NAMES))), columns=ODD_NAMES))
    )
    X = pd.DataFrame(RANDOM.uniform(1, 3, (300, 3)), columns=NAMES)
    search = SGPDTRegressor(
        n_external=70, n_internal=30, population_size=100, validation_fraction=0
    )
    large = search.fit(X, np.sin(X.prod(axis=1))).model_
    assert large.formula.size >= 2000
    return [*found, (large, X[:10])]


def sensitivity(formula, rows):
    """How far rounding can move each row's value, and whether some part of it is infinite."""
    infinite = np.zeros(len(rows), bool)

    def value(noise):
        def leaf(node):
            return (
                rows[node.name].to_numpy(float)
                if isinstance(node, Variable)
                else np.float64(node.value)
            )

        def apply(operator, *operands):
            result = operator.value(np, *operands)
            np.logical_or(infinite, np.isinf(result), out=infinite)
            inexact = (result != np.rint(result)) | (np.abs(result) > 1e15)
            return result * (1 + noise * inexact * RANDOM.normal(size=len(rows)))

        return fold(formula.tree, leaf, apply) + np.zeros(len(rows))

    with np.errstate(all="ignore"):
        return np.max(np.abs([value(1e-15) - value(0) for _ in range(6)]), axis=0), infinite


@pytest.mark.parametrize("target", TARGETS)
def test_categories_gaps_and_dates_are_exported(target, tmp_path):
    levels = ("", "Diesel", "it's", "??/", "\\u0022", "😀é", *(n for n in ODD_NAMES if n != "=1+1"))
    tests = [f"{k}*(kind == {json.dumps(level)})" for k, level in enumerate(levels, 1)]
    text = f"{' + '.join(tests)} + fill(x, -1.5)**2/7 + 100*missing(x) + fill(day, 3)/missing(x)**0"
    columns = Column("kind", levels=levels), Column("x", 0, 9), Column("day", 0, 9, 0, "2020-02-28")
    model = Model((Formula.parse(text),), "y", columns, (), "termwise")
    rows = pd.DataFrame({"kind": [*levels, "diesel"]}).assign(x=lambda f: f.index % 4 / 2)
    rows["day"] = pd.Timestamp("1999-12-25") + pd.to_timedelta(7777.25 * rows.index, "h")
    rows.loc[2, "x"] = rows.loc[3, "day"] = None
    days = (rows.day - pd.Timestamp("2020-02-28")) / pd.Timedelta(days=1)
    expected = [*range(1, len(levels) + 1), 0] + rows.x.fillna(-1.5) ** 2 / 7
    expected += 100 * rows.x.isna() + days.fillna(3)
    assert model.predict(rows) == pytest.approx(expected, abs=1e-9)
    given = rows if target.startswith(TABULAR) else rows.assign(day=days)
    (result,) = TARGETS[target]([(model.export(target.split("/")[0]), given)], tmp_path)
    assert result == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("target", TARGETS)
def test_exports_agree_with_predict(target, tmp_path):
    chosen = cases()[:-1] if target == "spreadsheet" else cases()
    sources = [model.export(target.split("/")[0]) for model, _ in chosen]
    inputs = [rows[list(model.formula.variables)] for model, rows in chosen]
    results = TARGETS[target](list(zip(sources, inputs, strict=True)), tmp_path)
    compared = 0
    for (model, rows), source, result in zip(chosen, sources, results, strict=True):
        if result is None:  # PostgreSQL stops where a product or a quotient leaves the doubles.
            columns = {name: rows[name].to_numpy(float) for name in rows}
            strict = np.errstate(all="ignore", over="raise", under="raise")
            with strict, pytest.raises(FloatingPointError):
                compute(model.formula.tree, np, columns)
            continue
        expected, (wobble, infinite) = model.predict(rows), sensitivity(model.formula, rows)
        scale = np.abs(list(model.explain(rows).values())).max(axis=0)
        kept = np.isnan(expected) | (wobble <= 2e-13 * scale)
        if target.startswith(TABULAR):  # These have no infinity to carry on with.
            kept &= ~infinite
        with np.errstate(invalid="ignore"):
            close = (np.abs(result - expected) <= 1e-12 * scale + 1e-300) | (
                np.isnan(result) & np.isnan(expected)
            )
        assert close[kept].all(), f"{source}\n{rows[kept & ~close]}\n{result}\n{expected}"
        compared += kept.sum()
    assert compared > 0.8 * sum(map(len, inputs))
    assert kept.mean() > 0.5


@pytest.mark.parametrize(
    ("text", "cause"),
    [("pdiv(1, " * 20 + "a" + ")" * 20, "8,191"), ("sin(" * 65 + "a" + ")" * 65, "64 nested")],
)
def test_a_spreadsheet_says_what_it_cannot_hold(text, cause):
    with pytest.raises(InputError, match=cause):
        Formula.parse(text).export("spreadsheet")
    with pytest.raises(InputError, match="8,191"):
        cases()[-1][0].export("spreadsheet")


def test_the_source_reads_as_a_programmer_would_write_it():
    model = replace(
        model_of(Formula.parse("2*exp(-k*`time s`)/(1 + exp(-k*`time s`))")), target="p"
    )
    assert model.export("c").splitlines()[2:] == [
        "// Predicts p. Written by termwise.",
        "// k: fitted from -9 to 9.",
        '// time_s: the column "time s", fitted from -9 to 9.',
        "double predict(double k, double time_s) {",
        "    const double t1 = exp(-k * time_s);",
        "    const double t2 = 2.0 * t1 / (1.0 + t1);",
        "    return (isfinite(t2) ? t2 : NAN);",
        "}",
    ]


def test_sympy_source_gives_the_expression():
    for model, rows in [*cases()[150:194], cases()[-2]]:
        exec(model.export("sympy"), space := {})
        row, expected = rows.iloc[-1], model.predict(rows)[-1]
        value = space["expression"].subs(
            {sympy.Symbol(name): float(row[name]) for name in row.index}
        )
        assert (
            float(value) == pytest.approx(expected, 1e-12) if value.is_real else np.isnan(expected)
        )


def test_latex_and_mathml():
    formula = Formula.parse("-1.5e-7*(x + 1)/`a_b`**2 + abs(asin(x)) - square(max(x, pi))")
    assert formula.export("latex").strip() == (
        r"\frac{-1.5 \times 10^{-7} \cdot \left(x + 1\right)}{\text{a\_b}^{2}}"
        r" + \left|\arcsin\left(x\right)\right|"
        r" - \left(\operatorname{max}\left(x, \pi\right)\right)^{2}"
    )
    assert formula._repr_latex_().startswith(r"$$\frac")
    for model, _ in cases()[150:-2]:
        assert MathTextParser("path").parse(f"${model.formula.export('latex').strip()}$").width > 0
    odd = cases()[-2][0]
    assert {item.text for item in ElementTree.fromstring(odd.export("mathml")).iter("mi")} >= {
        *ODD_NAMES
    }
    assert r"\text{t\_\%}" in odd.export("latex")


def test_graphviz_draws_every_node_with_its_name():
    formula = cases()[-2][0].formula
    drawn = subprocess.run(
        ["dot", "-Tsvg"], input=formula.export("graphviz").encode(), capture_output=True
    )
    labels = [item.text for item in ElementTree.fromstring(drawn.stdout).iterfind(".//{*}text")]
    assert len(labels) == formula.size
    assert set(labels) >= {*ODD_NAMES}


def test_an_unknown_language_is_named():
    with pytest.raises(InputError, match=r"'cobol'.*python"):
        Formula.parse("a").export("cobol")

"""Exports read the cells of a user's table as `termwise predict` does."""

import csv
import io
import json
import math
import sqlite3
import subprocess
from datetime import date

import duckdb
import numpy as np
import pandas as pd
import pytest

from termwise import Formula, InputError, Model
from termwise.model import Column
from tests.export import databases, runners

pytestmark = pytest.mark.filterwarnings("ignore::termwise.errors.ExtrapolationWarning")

DATABASES = [("sqlite", "sql"), ("duck", "sql"), ("postgresql", "postgresql")]
NUMBER, TRUTH, DAY = Column("x", -9, 9), Column("x", 0, 1), Column("x", 0, 9, 0, "2021-03-04")
HOUR, NAN = 1 / 24, math.nan


def model_of(text, *columns):
    return Model((Formula.parse(text),), "y", columns, (), "termwise")


def numbered(*levels):
    """A model that gives each category's number, from 1."""
    tests = (f"{k}*(x == {json.dumps(level)})" for k, level in enumerate(levels, 1))
    return model_of(" + ".join(tests), Column("x", levels=levels))


# A model, its column's type in PostgreSQL, the cells, and the predictions.
CASES = {
    "yes and no": (numbered("yes", "no", ""), "boolean", ["yes", "no", ""], [1, 2, 3]),
    "capitals": (numbered("True", "False"), "boolean", ["False", "True"], [2, 1]),
    "a frame's truths": (numbered("true", "false"), "boolean", ["True", "False"], [1, 2]),
    "a frame's numbers": (
        numbered("6", "2.5", "0", ""), "float8", ["6.0", "2.5", "", "0.0", "7.0"], [1, 2, 4, 3, 0]
    ),
    "decimals": (numbered("1.50", "2"), "numeric(5, 3)", ["2", "1.50"], [2, 1]),
    "codes": (numbered("01234", "00012"), "integer", ["00012", "01234", "00013"], [2, 1, 0]),
    "words": (
        numbered("NA", "a  b", "", "it's\\"), "text", ["NA", " a  b ", "", " ", "it's\\", "EU"],
        [1, 2, 3, 3, 4, 0],
    ),
    "truths as numbers": (
        model_of("fill(x, 0.5)", TRUTH), "boolean", ["True", "false", "", "TRUE"], [1, 0, 0.5, 1]
    ),
    "truths divided": (model_of("x/(x + x)", TRUTH), "boolean", ["true"], [0.5]),
    "gaps": (
        model_of("fill(x, 28) + 100*missing(x)", NUMBER), "text",
        ["", "NA", " 2 ", "NaN", "-1.5e-1", ".5"], [128, 128, 2, 128, -0.15, 0.5],
    ),
    "no number": (model_of("max(x, 1)", NUMBER), "float8", ["", "3", "NaN"], [NAN, 3, NAN]),
    "days": (model_of("fill(x, 7)", DAY), "date", ["2021-03-05", "", "2020-02-29"], [1, 7, -369]),
    "no seconds": (
        model_of("x", DAY), "timestamp", ["2021-03-04 12:30", "2021-03-05T06:00"],
        [12.5 * HOUR, 1.25],
    ),
    "zones": (
        model_of("x", DAY), "timestamptz",
        ["2021-03-04T12:00:00Z", "2021-03-04T12:00:00+05:00", "2021-03-04T12:00-0330",
         "2021-03-04 01:00:00.25+02"],
        [0.5, 7 * HOUR, 15.5 * HOUR, -HOUR + 0.25 / 86400],
    ),
}  # fmt: skip


def saved(folder, cells):
    """The first column keeps a row from being blank."""
    with (folder / "data.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([("id", "x"), *enumerate(cells)])
    return folder / "data.csv"


@pytest.mark.parametrize("case", CASES)
def test_sql_agrees_with_predict_on_a_loaded_file(case, tmp_path, command):
    model, kind, cells, expected = CASES[case]
    path, expected = saved(tmp_path, cells), pytest.approx(expected, abs=1e-9, nan_ok=True)
    model.save(tmp_path / "model.json")
    _, output, _ = command("predict", tmp_path / "model.json", path)
    assert pd.read_csv(io.StringIO(output), skip_blank_lines=False).prediction.tolist() == expected
    for database, language in DATABASES:
        result = getattr(databases, database)(path, model.export(language))
        assert result.prediction.tolist() == expected, database
    typed = databases.postgresql(path, model.export("postgresql"), {"x": kind})
    assert typed.prediction.tolist() == expected


@pytest.mark.parametrize("case", ["capitals", "a frame's truths", "a frame's numbers", "codes"])
def test_sqlite_reads_categories_that_pandas_has_typed(case, tmp_path):
    model, _, cells, expected = CASES[case]
    database = sqlite3.connect(":memory:")
    pd.read_csv(saved(tmp_path, cells)).to_sql("data", database)
    assert pd.read_sql(model.export("sql"), database).prediction.tolist() == expected


@pytest.mark.parametrize(("database", "language"), DATABASES)
def test_sql_adds_one_column_whatever_the_others_are_called(database, language, tmp_path):
    names = ["T1", "t2", "cell1", "text1", "inputs", "data", "a", "b"]
    rows = pd.DataFrame(np.random.default_rng(0).integers(1, 30, (3000, 8)), columns=names)
    rows.to_csv(tmp_path / "data.csv", index=False)
    query = Formula.parse("max(sqrt(a + b), a/b)").export(language)
    result = getattr(databases, database)(tmp_path / "data.csv", query)
    expected = rows.assign(prediction=np.maximum(np.sqrt(rows.a + rows.b), rows.a / rows.b))
    pd.testing.assert_frame_equal(result, expected, check_dtype=False)


@pytest.mark.parametrize(("database", "language"), DATABASES)
def test_sql_stops_at_a_cell_that_it_cannot_read(database, language, tmp_path):
    numbers, days = ["1,234", "12%", "5-", "inf"], ["4 March", "2021-03-04 01:30 PM x", "20210304"]
    for column, cells in ((NUMBER, numbers), (DAY, days)):
        query = model_of("fill(x, 1)", column).export(language)
        for cell in cells:
            with pytest.raises(databases.QueryError, match=f"'{cell}'|column x .*: {cell}"):
                getattr(databases, database)(saved(tmp_path, [cell, "-"]), query)


@pytest.mark.parametrize(("database", "language"), DATABASES[1:])
def test_sql_stops_where_a_type_has_merged_categories(database, language, tmp_path):
    for kind, cells in (
        ("boolean", ["yes", "Yes"]),
        ("float8", ["1.1", "1.10"]),
        ("time", ["12:30"]),
    ):
        path, query = saved(tmp_path, cells), numbered(*cells).export(language)
        with pytest.raises(databases.QueryError, match=r"loaded as text|'12:30:00'"):
            getattr(databases, database)(path, query, {"x": kind})


def test_sql_is_refused_where_it_could_be_wrong(tmp_path):
    with pytest.raises(databases.QueryError, match="does not exist"):
        databases.postgresql(saved(tmp_path, ["1"]), Formula.parse("x/3").export("sql"))
    with pytest.raises(InputError, match="'X' and 'x'"):
        model_of("X", NUMBER, Column("X")).export("sql")


def test_sql_at_the_ends_of_the_doubles(tmp_path):
    path = saved(tmp_path, ["900", "-900"])
    formula = Formula.parse("1/(1 + exp(x)) + (1/x)**400 + square(exp(-abs(x)/2))")
    assert databases.postgresql(path, formula.export("postgresql")).prediction.tolist() == [0, 1]
    formula = Formula.parse("min(exp(x) - exp(x), 1)")
    for database, language in DATABASES:
        result = getattr(databases, database)(path, formula.export(language))
        np.testing.assert_array_equal(result.prediction, [NAN, 0])


def test_duckdb_reads_a_frame():
    rows = pd.DataFrame({"x": pd.Categorical(["b", None, "a"])})
    with duckdb.connect() as database:
        database.register("data", rows)
        assert database.sql(numbered("a", "b", "").export("sql")).df().prediction.tolist() == [
            2,
            3,
            1,
        ]


def test_a_spreadsheet_reads_cells_of_every_type(tmp_path):
    old = Column("x", 0, 9, 0, "1850-06-01")
    cases = [
        (model_of("min(x, 5)", NUMBER), [None, "NA", 2], [NAN, NAN, 2]),
        (model_of("x + 1", NUMBER), [None, 0], [NAN, 1]),
        (model_of("fill(x, 28)", NUMBER), [None, "NA", "#N/A", 2, "1,5 kg"], [28, 28, 28, 2, NAN]),
        (model_of("2*x", TRUTH), [True, False, "True", "false", 1, None], [2, 0, 2, 0, 2, NAN]),
        (model_of("(x - 8)**(1/3)", NUMBER), [0, 16, 8], [NAN, 2, 0]),
        (model_of("x", old), [date(1950, 6, 1), "1850-06-01"], [36524, NAN]),
        (model_of("fill(x, 7)", DAY), [None, "2021-03-04T12:00Z"], [7, NAN]),
        (numbered("01234", "0", ""), [1234, "01234", "1234", 0, None], [1, 1, 0, 2, 3]),
        (numbered("true", "false"), [True, False, "True", None], [1, 2, 1, 0]),
        (numbered("1.1", "1.10"), [1.1, "1.10"], [NAN, 2]),
        (CASES["words"][0], *CASES["words"][2:]),
    ]
    sheets = [(m.export("spreadsheet"), pd.DataFrame({"x": x}, dtype=object)) for m, x, _ in cases]
    for (source, _), case, result in zip(
        sheets, cases, runners.spreadsheet(sheets, tmp_path), strict=True
    ):
        assert result == pytest.approx(case[2], nan_ok=True), source
    # LibreOffice takes any year, but Excel would read 1850 as 3750.
    assert "DATE(1904, 1, 1)+19571" in model_of("x", old).export("spreadsheet")


def test_javascript_takes_no_gap_as_zero():
    def run(model, arguments):
        script = f"{model.export('javascript')} console.log(...{arguments}.map(x => predict(x)))"
        return subprocess.check_output(["node"], input=script, text=True).split()

    gaps = "null, undefined, NaN, '', ' '"
    assert run(model_of("x + 1", NUMBER), f"[{gaps}, 0, '2', true]") == [*["NaN"] * 5, *"132"]
    assert run(model_of("fill(x, 7)", NUMBER), f"[{gaps}, 0]") == [*"777770"]
    assert run(numbered("", "6", "true"), f"[{gaps}, 6, ' 6 ', true, 0]") == [*"111112230"]


@pytest.mark.parametrize("language", ["python", "numpy"])
def test_python_reads_gaps_and_categories_of_every_type(language):
    def run(model, cells):
        exec(model.export(language), space := {})
        return [*map(space["predict"], cells)] if language == "python" else space["predict"](cells)

    np.testing.assert_array_equal(run(model_of("max(x, 1)", NUMBER), [None, 2]), [NAN, 2])
    cells = [None, NAN, pd.NA, " ", 6, 6.0, " 6 ", True, np.True_, "NA", "nan"]
    assert list(run(numbered("", "6", "true", "NA"), cells)) == [1, 1, 1, 1, 2, 2, 2, 3, 3, 4, 0]


@pytest.mark.parametrize("language", ["c", "cpp", "java"])
def test_compiled_exports_trim_a_category(language, tmp_path):
    rows = pd.DataFrame({"x": [" NA\t", "NAB", "N", " "]})
    (result,) = getattr(runners, language)([(numbered("NA", "").export(language), rows)], tmp_path)
    assert result.tolist() == [1, 0, 0, 2]

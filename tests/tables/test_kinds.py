"""Each column is read as its author meant it."""

import datetime as dt

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl.styles import PatternFill

from termwise import DataWarning, InputError, SymbolicRegressor, fit_constants, load
from termwise.data.schema import choose_inputs
from termwise.tables.dialect import TableDialect
from termwise.tables.files import TableFile
from termwise.tables.table import as_table

QUICK = ("--target", "y", "--no-holdout", "--max-iter", 2000)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data"


def column(table, name):
    kind = table.kind(name)
    read = {"number": table.unchecked, "date": table.days, "category": table.labels}[kind]
    return kind, read(name).tolist()


def days(*dates):
    return [(dt.date(*date) - dt.date(1970, 1, 1)).days for date in dates]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ("01234 10001 90210", "category"),
        ("007 042 1200", "category"),
        ("0 10 200", "number"),
        ("05 7 120 64", "number"),
        ("00.5 05 1.5", "number"),
    ],
)
def test_leading_zeros_make_a_code(path, cells, kind):
    path.write_text("c,y\n" + "".join(f"{cell},1\n" for cell in cells.split()))
    assert TableFile(path).whole().kind("c") == kind


def test_typed_text_stays_text(path):
    frame = pd.DataFrame({"code": ["1", "20", "1"], "region": ["NA", "DE", None]})
    frame.to_parquet(path)
    for table in (as_table(frame), TableFile(path).whole()):
        assert column(table, "code") == ("category", ["1", "20", "1"])
        assert column(table, "region") == ("category", ["NA", "DE", ""])
    assert as_table({"c": ["1", "?", "3"]}).kind("c") == "number"


def test_codes_and_na_from_the_fit_to_the_export(command, path, random):
    X = pd.DataFrame({"zip": random.choice(["01234", "02139", "10001"], 60)})
    X["region"] = random.choice(["EU", "NA", "APAC"], 60)
    X.assign(y=50 * (X.zip == "02139") + 7 * (X.region == "NA")).to_csv(path, index=False)
    command("fit", path, *QUICK, "-o", model := path.with_name("model"))
    path.write_text("zip,region\n2139,NA\n02140,EU\n")
    assert command("predict", model, path)[1].split()[1:] == ["57", "0"]
    exec(load(model).export("python"), names := {})
    assert names["predict"](zip="02139", region="NA") == 57


@pytest.mark.parametrize(("others", "classes"), [("EU APAC", 3), ("yes no", 2), ("Y N", 2)])
def test_na_is_a_class_only_among_codes(command, path, others, classes):
    labels = [*others.split(), "NA"]
    path.write_text("x,y\n" + "".join(f"{k},{labels[k // 8]}\n" for k in range(24)))
    assert f"holds {classes} classes" in command("fit", path, *QUICK[:3], "--max-iter", 50)[2]


def test_identifiers_are_not_predictors(random):
    unique = random.permutation(60) + 1000
    names = ["patient", "PatientNo", "MRN", "Subject #", "order number", "year", "dose", "grid"]
    frame = pd.DataFrame(dict.fromkeys(names, unique))
    frame["__index_level_0__"] = frame["index"] = np.arange(60) % 30
    frame["store_id"] = frame["cylinder number"] = unique % 3
    with pytest.warns(DataWarning, match="identifier"):
        kept = choose_inputs(as_table(frame), list(frame))
    assert [c.name for c in kept] == ["year", "dose", "grid", "store_id", "cylinder number"]
    assert [c.name for c in kept if c.levels] == ["store_id"]


@pytest.mark.parametrize("ahead", [(-82, -59, -58, -30), (-99, -70, -45, -2), (-3, 0, 4)])
def test_years_of_two_digits(path, ahead):
    years = [dt.date.today().year + k for k in ahead]
    path.write_text("t,y\n" + "".join(f"25/03/{year % 100:02},1\n" for year in years))
    assert TableFile(path).whole().days("t").tolist() == days(*((year, 3, 25) for year in years))


def test_a_doubtful_century_is_refused(path):
    years = [(dt.date.today().year + k) % 100 for k in (-2, 5, 15, 25)]
    path.write_text("t,y\n" + "".join(f"25/03/{year:02},1\n" for year in years))
    with pytest.raises(InputError, match="write the years in full"):
        TableFile(path).whole().days("t")


def test_a_model_remembers_its_tables_conventions(command, path):
    rows = (f"{k}.250;{k:02}/03/55;{k * 1000 + 250 + 100 * k},5\n" for k in range(1, 29, 3))
    path.write_text("km;day;y\n" + "".join(rows))
    model = path.with_name("model")
    assert command("constants", "km + a*day + b", path, "--target", "y", "-o", model)[0] == 0
    for text in ("km\tday\n15.000\t02/03/55\n", "km;day\n15000;1955-03-02\n"):
        path.write_text(text)
        assert float(command("predict", model, path)[1].split()[1]) == pytest.approx(15_200.5)
    assert load(model).predict({"km": ["15.000"], "day": ["02/03/55"]}) == pytest.approx([15_200.5])
    assert "may hold thousands" in load(model).export("sql")


def test_a_convention_does_not_overrule_the_columns_range(command, path):
    path.write_text("x;y\n1,5;3\n2,5;5\n4,5;9\n")
    command("constants", "a*x", path, "--target", "y", "-o", model := path.with_name("model"))
    path.write_text("x,z\n2.125,1\n")
    assert "can be read in two ways" in command("predict", model, path)[2]
    path.write_text("x,z\n2.125,1.5\n")
    assert float(command("predict", model, path)[1].split()[1]) == pytest.approx(4.25)


def book(*rows):
    made = openpyxl.Workbook()
    for row in rows:
        made.active.append(row)
    return made


@pytest.mark.parametrize("decimal", [None, ","])
def test_a_workbooks_own_numbers_are_never_respelled(path, decimal):
    book(["a", "b", "c"], [1.111, "1,5", "45.000"], [2.222, "2,5", 0.125], ["-", 3.5, 7]).save(path)
    table = TableFile(path, TableDialect(decimal)).whole()
    assert table.unchecked("a")[:2].tolist() == [1.111, 2.222]
    assert column(table, "b") == ("number", [1.5, 2.5, 3.5])
    assert column(table, "c") == ("number", [45_000, 0.125, 7])


def test_a_workbook_as_people_leave_it(path):
    made = book(["old"], [9])
    sheet = made.create_sheet("Data")
    sheet.append(["site", "took", "at"])
    for k in range(2000):
        sheet.append(["north" if k == 0 else None, dt.timedelta(hours=12 * k), dt.time(6)])
    sheet.merge_cells("A2:A3")
    sheet["XFD1"].fill = PatternFill("solid", fgColor="FFFF00")
    made.active, made["Sheet"].sheet_state = 1, "hidden"
    made.save(path)
    table = TableFile(path).whole().take(slice(4))
    assert column(table, "site") == ("category", ["north", "north", "", ""])
    assert column(table, "took") == ("number", [0, 0.5, 1, 1.5])
    assert column(table, "at") == ("number", [0.25] * 4)


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
def test_a_formula_without_a_value_is_refused(tmp_path, engine):
    frame = pd.DataFrame({"x": [1, 2, 3], "z": [2, "=A3*2", 6]})
    frame.to_excel(path := tmp_path / "data.xlsx", index=False, engine=engine)
    table = TableFile(path).whole()
    assert column(table, "x") == ("number", [1, 2, 3])
    with pytest.raises(InputError, match="column 'z', row 3: its formula has no value"):
        table.unchecked("z")


def test_parquet_from_spark(path):
    dates = [(9999, 12, 31), (1500, 1, 1)]
    moments = pa.array([dt.datetime(*date) for date in dates], pa.timestamp("us"))
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    pq.write_table(pa.table({"t": moments}), path, **options)
    assert column(TableFile(path).whole(), "t") == ("date", days(*dates))


def test_views_of_text(path):
    pq.write_table(pa.table({"c": pa.array(["a", "b", None], pa.string_view())}), path)
    assert TableFile(path).whole().take(np.array([1, 2])).labels("c").tolist() == ["b", ""]


def test_a_partitioned_folder(path):
    frame = pd.DataFrame({"x": np.arange(12.0), "year": range(12), "zip": ["01", "a b"] * 6})
    frame.to_parquet(path, partition_cols=["year", "zip"])
    (path / "_SUCCESS").touch()
    table = TableFile(path).whole()
    assert [column(table, name)[1] for name in frame] == frame.T.to_numpy().tolist()


def test_kinds_of_frame():
    frame = pd.DataFrame({"cut": pd.cut([1, np.nan, 9], [0, 5, 10])})
    frame["month"] = pd.period_range("2021-01", periods=3, freq="M")
    assert column(as_table(frame), "cut") == ("category", ["(0, 5]", "", "(5, 10]"])
    assert column(as_table(frame), "month") == ("date", days(*((2021, k, 1) for k in (1, 2, 3))))
    lazy = pl.LazyFrame({"wide": pl.Series([1, 2**70], dtype=pl.Int128)})
    assert column(as_table(lazy), "wide") == ("number", [1, 2**70])


def test_a_model_of_an_array_takes_a_frame_in_order(random):
    X = random.random((30, 2))
    fitted = SymbolicRegressor(max_iter=500).fit(X, X[:, 0] + 2 * X[:, 1])
    with pytest.warns(DataWarning, match="taken in order"):
        assert fitted.predict(pd.DataFrame({"u": [0.5], "v": [0.25]})) == pytest.approx([1])
    named = fit_constants("k*u", {"u": [1, 2, 4]}, [2, 4, 8]).model
    with pytest.raises(InputError, match="no column 'u'"):
        named.predict({"v": [1]})

"""However a table was saved, every command reads it as it reads the clean file."""

import gzip
import io
import sys

import numpy as np
import pandas as pd
import pytest

from termwise import load
from termwise.tables import delimited, files, parquet

ROWS = np.arange(40)
FRAME = pd.DataFrame(
    {
        "größe": 1000.25 + 37.5 * (ROWS * 7 % 11),
        "load": np.where(ROWS % 8 == 3, np.nan, ROWS % 5 + 0.5),
        "fuel": np.resize(["pétrole", "diesel", "pétrole"], 40),
        "day": pd.date_range("2021-03-04", periods=40),
    }
)
FRAME["cost"] = (
    2 * FRAME["größe"] + 50 * (FRAME.fuel == "diesel") + 8 * ROWS + 90 * FRAME.load.isna()
)
PAIRS = pd.DataFrame(
    {
        "left": ["car", "café", "bird", "cord", "gem", "noon", "coast"],
        "right": ["automobile", "restaurant", "crane", "smile", "jewel", "string", "shore"],
        "extra": [1.5, 2.5, 0.5, 0.25, 2.25, 0.75, 1.25],
        "score": [3920.5, 3100.5, 2970.5, 1130.5, 3840.5, 1080.5, 3700.5],
    }
)


def text(frame, **options):
    return frame.to_csv(index=False, **options)


def saved(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def grouped(frame):
    return frame.map(lambda v: f"{v:,}" if isinstance(v, float) and v == v else v)


FORMS = {
    "tabs": lambda f: text(f, sep="\t"),
    "gzip": lambda f: gzip.compress(text(f).encode()),
    "xlsx": lambda f: saved(lambda b: f.to_excel(b, index=False, startrow=2, startcol=1)),
    "parquet": lambda f: saved(f.to_parquet),
    "decimal commas": lambda f: text(f, sep=";", decimal=","),
    "thousands": lambda f: text(grouped(f)),
    "byte-order mark": lambda f: text(f).encode("utf-8-sig"),
    "utf-16": lambda f: text(f).encode("utf-16"),
    "windows-1252": lambda f: text(f).encode("cp1252"),
    "crlf": lambda f: text(f, lineterminator="\r\n"),
    "title": lambda f: "Spring survey\n\n" + text(f),
    "empty rows": lambda f: text(f).replace("\n", "\n\n"),
    "padding": lambda f: text(f).replace(",", " , "),
    "missing": lambda f: text(f, na_rep="N/A"),
    "day first": lambda f: text(f, date_format="%d/%m/%Y"),
    "month names": lambda f: text(f, date_format="%b %d, %Y"),
    "row index": lambda f: f.to_csv(),
    "standard input": text,
}
FIT = ("--target", "COST", "--no-holdout", "--max-size", "24")


@pytest.fixture
def given(tmp_path, monkeypatch):
    def write(frame, form=None):
        content = FORMS[form](frame) if form else text(frame)
        content = content.encode() if isinstance(content, str) else content
        if form == "standard input":
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
            return "-"
        (tmp_path / "data").write_bytes(content)
        return tmp_path / "data"

    return write


CLEAN = {}


def same_as_clean(key, run, form):
    if key not in CLEAN:
        CLEAN[key] = run(None)
    assert run(form) == CLEAN[key]
    return CLEAN[key]


@pytest.mark.parametrize("form", FORMS)
def test_fit_and_predict(command, given, tmp_path, form):
    def run(form):
        model = tmp_path / "model.json"
        assert command("fit", given(FRAME, form), *FIT, "-o", model)[0] == 0
        return load(model), command("predict", model, given(FRAME, form))[1]

    model, predicted = same_as_clean("table", run, form)
    assert set(model.formula.variables) == {"größe", "load", "fuel", "day"}
    assert list(map(float, predicted.split()[1:])) == pytest.approx(FRAME.cost)


@pytest.mark.parametrize("form", FORMS)
def test_similarity(command, given, form):
    def run(form):
        options = ("--measures", "path", "--column", "extra", "--no-holdout", "--max-size", "9")
        measured = command("similarity", "measure", given(PAIRS, form), "--measures", "path")[1]
        return (
            command("similarity", "fit", given(PAIRS, form), *options)[:2],
            command("similarity", "predict", given(PAIRS, form))[:2],
            pd.read_csv(io.StringIO(measured))[["left", "path"]].to_numpy().tolist(),
        )

    fitted, predicted, measured = same_as_clean("pairs", run, form)
    assert (fitted[0], predicted[0], measured[0]) == (0, 0, ["car", 1.0])


@pytest.mark.parametrize("form", ["decimal commas", "utf-16", "day first", "parquet", "title"])
def test_blocks_make_no_difference(command, given, tmp_path, monkeypatch, form):
    model = tmp_path / "model.json"
    command("fit", given(FRAME), *FIT, "-o", model)
    whole = load(model), command("predict", model, given(FRAME))[1]
    monkeypatch.setattr(delimited, "BLOCK", 500)
    monkeypatch.setattr(parquet, "_BLOCK_CELLS", 120)
    assert len(list(files.TableFile(given(FRAME, form)))) > 1
    command("fit", given(FRAME, form), *FIT, "-o", model)
    assert (load(model), command("predict", model, given(FRAME, form))[1]) == whole


def test_doubtful_dates_name_the_place_and_the_option(command, given):
    path = given(FRAME[:8], "day first")
    status, _, message = command("fit", path, *FIT)
    assert status == 2
    assert "column 'day', row 2: '04/03/2021'" in message
    assert "--dates day-first" in message
    for order, origin in (("day-first", "2021-03-04"), ("month-first", "2021-04-03")):
        command("fit", path, *FIT, "--dates", order, "-o", model := path.with_name("model"))
        assert load(model).columns[-1].origin == origin


def test_a_category_in_another_letter_case_is_recognised(command, given, tmp_path):
    command("fit", given(FRAME), *FIT, "-o", tmp_path / "model")
    clean = command("predict", tmp_path / "model", given(FRAME))
    assert (
        command("predict", tmp_path / "model", given(FRAME.assign(fuel=FRAME.fuel.str.upper())))
        == clean
    )


def test_rows_without_a_target_and_a_stray_word(command, given, tmp_path):
    frame = pd.DataFrame({"x": ROWS.astype(object), "cost": 3.0 * ROWS})
    frame.loc[4, "cost"], frame.loc[20, "x"] = np.nan, "broken"
    _, out, told = command("fit", given(frame), *FIT, "-o", tmp_path / "model")
    assert "fitted on 39 rows" in out
    assert "no 'cost': row 6" in told
    assert "column 'x', row 22: 'broken' is not a number" in told
    predicted = command("predict", tmp_path / "model", given(frame))[1].split()[1:]
    assert list(map(float, predicted)) == pytest.approx(3 * ROWS)
    assert "rows  39" in command("score", tmp_path / "model", given(frame))[1]


def test_options_give_columns_their_roles(command, given):
    frame = pd.DataFrame({"x": ROWS % 9, "code": ROWS % 3, "w": ROWS < 30, "leak": ROWS})
    path = given(frame.assign(cost=np.where(frame.w, 4 * (frame.code == 1), 99)))
    options = ("--weight", "w", "--category", "code")
    for more in (("--drop", "leak", "--drop", "X"), ("--use", "code")):
        assert command("fit", path, *FIT, *options, *more)[1].startswith('cost = 4*(code == "1")\n')
    assert "two roles" in command("fit", path, *FIT, "--use", "cost")[2]


def test_input_past_a_limit_is_refused(command, tmp_path, monkeypatch):
    import openpyxl

    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    monkeypatch.setattr(files, "MAX_UNPACKED", 2**20)
    for content, cause in (
        (gzip.compress(b"0" * 2**23), "unpacks to more than"),
        (b"a,b\n" + b"1" * 2**24, "longer than the limit"),
        (b"a," * 60_000, "the limit is 50,000"),
        (saved(book.save), "limit of 30,000,000 cells"),
        (saved(book.save)[:900], "damaged"),
        (saved(FRAME.to_parquet)[:-9], "damaged"),
    ):
        (tmp_path / "data").write_bytes(content)
        status, _, message = command("fit", tmp_path / "data", *FIT)
        assert (status, cause in message) == (2, True), message

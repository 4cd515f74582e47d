"""No row is lost, shifted or made up."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from termwise import DataWarning, InputError, SymbolicRegressor, fit_constants
from termwise.tables import delimited
from termwise.tables.files import TableFile


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def reader(text, **options):
        (path := tmp_path_factory.getbasetemp() / "rows.csv").write_text(text, newline="")
        table = TableFile(path, **options).whole()
        return {name: table.cells(name).tolist() for name in table.names}

    return reader


@pytest.mark.parametrize("separator", ["\t", ",", ";", " ", "   "])
@pytest.mark.parametrize("names", [['"1"', '"2"', '"3"'], ["4", "9", "2"], ["Ka", "Kb", "Kc"]])
def test_r_gives_the_row_names_no_header(read, separator, names):
    rows = [['"a"', '"b"'], *([name, f"{k}", f"{2 * k}"] for k, name in enumerate(names))]
    table = read("".join(separator.join(row) + "\n" for row in rows))
    assert (table["a"], table["b"]) == (["0", "1", "2"], ["0", "2", "4"])


def test_a_short_header_is_otherwise_not_shifted(read):
    assert read("x,y\n5,2,\n6,3,note\n7,4,\n")["x"] == ["5", "6", "7"]
    with pytest.raises(InputError, match="header in row 1 has 2 names, and the rows have 3"):
        read("x,y\n5,2,1\n5,3,1\n7,4,2\n")


@pytest.mark.parametrize("block", [60, 2**22])
@pytest.mark.parametrize(
    "notes", [{11: '"rush'}, {11: '"rush', 14: '"late'}, {11: '"', 12: '"'}, {11: '"a', 13: '5"'}]
)
def test_a_stray_quote_is_named(read, monkeypatch, notes, block):
    monkeypatch.setattr(delimited, "BLOCK", block)
    rows = "".join(f"{k},{k * k},{notes.get(k, 'ok')}\n" for k in range(2, 60))
    with pytest.raises(InputError, match="row 11 opens a quote"):
        read("x,y,note\n" + rows)


@given(
    st.lists(st.text('ab",\n ', max_size=9), min_size=4, max_size=30),
    st.sampled_from([",", ", "]),
    st.sampled_from([90, 2**22]),
)
def test_quoted_cells_are_read_as_the_csv_module_wrote_them(read, notes, separator, block):
    def quoted(note):
        csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL).writerow([note])
        return text.getvalue()[:-2]

    rows = [
        f'{7 + k % 2}{separator}{quoted(note)}{separator}5" pipe\n' for k, note in enumerate(notes)
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK", block)
        table = read("x,note,part\n" + "7,a,b\n" * 3 + "".join(rows))
    assert table["note"][3:] == [note.strip() for note in notes]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x,z\n1,1\n,\n3,3\n", "2 nan 6"),
        ("x,z\n,\n1,1\n,\n", "nan 2 nan"),
        ('x\n1\n""\n3\n', "2 nan 6"),
        ("x\n1\n\n3\n\n", "2 nan 6"),
        ("x,z\n\n1,1\n\n3,3\n,\n,\n", "2 6"),
        ("name,x,z\nAnn,unknown,NA\nBob,1,2\nCy,3,4\n", "nan 2 6"),
        ("x,z\nbroken,broken\n1,2\n3,4\n", "nan 2 6"),
        ("x,z\nm/s,kg\n1,2\n3,4\n", "2 6"),
        ("x,z\n1,1\n1,2\n2,1\n1,1\n5,5\n", "2 2 4 2 10"),
    ],
)
def test_one_prediction_for_each_row(command, tmp_path, text, expected):
    fit_constants("k*x", {"x": [1, 2, 8]}, [2, 4, 16]).model.save(tmp_path / "model")
    (tmp_path / "data").write_text(text)
    predicted = command("predict", tmp_path / "model", tmp_path / "data")[1].split()[1:]
    assert np.double(predicted) == pytest.approx(np.double(expected.split()), nan_ok=True)


def sales(random, rows=60):
    x = random.integers(1, 50, rows)
    y = 100 + 3 * x + random.normal(0, 5, rows)
    return pd.DataFrame({"shop": np.arange(rows) // 15, "x": x, "share": x / 7, "y": y})


def total(frame, how="sum"):
    return frame[["x", "y"]].agg([how]).assign(shop="Gesamt")


TOTALS = {
    "last": lambda f: [f, total(f)],
    "first": lambda f: [total(f)[["shop", "x", "y"]].assign(share=None)[f.columns], f],
    "with a mean": lambda f: [f, total(f), total(f, "mean")],
    "after a mean": lambda f: [f, total(f, "mean"), total(f)],
    "of one column": lambda f: [f, total(f).drop(columns="x")],
    "subtotals": lambda f: [p for _, g in f.groupby("shop") for p in (g, total(g))],
    "grand total": lambda f: [*TOTALS["subtotals"](f), total(f)],
}


@pytest.mark.parametrize("form", TOTALS)
def test_totals_are_known_by_their_sums(read, random, form):
    frame = sales(random)
    with pytest.warns(DataWarning, match="totals in row"):
        table = read(pd.concat(TOTALS[form](frame)).round(1).to_csv(index=False))
    assert list(map(float, table["y"])) == frame.y.round(1).tolist()


def test_a_total_after_several_blocks_or_in_a_frame(read, random, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 300)
    both = pd.concat(TOTALS["last"](sales(random)))
    with pytest.warns(DataWarning, match="totals in row 62"):
        assert len(read(both.to_csv(index=False))["y"]) == 60
    with pytest.warns(DataWarning, match="totals in row 60"):
        fitted = SymbolicRegressor(max_iter=2000).fit(both[["x"]], both.y)
    assert fitted.predict({"x": [10, 40]}) == pytest.approx([130, 220], abs=3)


@pytest.mark.filterwarnings("error")
def test_ordinary_rows_are_not_taken_for_totals(read, random):
    doubling = 2 ** np.arange(12)
    tables = [np.c_[doubling, 3 * doubling], np.repeat(random.integers(1, 9, (20, 2)), 2, axis=0)]
    tables += [random.integers(-3, 4, (12, 3)) for _ in range(60)]
    tables += [random.lognormal(0, 2, (12, 3)).round(2) for _ in range(60)]
    for table in tables:
        assert len(read(pd.DataFrame(table).add_prefix("c").to_csv(index=False))["c0"]) == len(
            table
        )


def test_a_wide_table(read):
    names = ",".join(f"g{k}" for k in range(8000))
    assert read(names + "\n" + ("0.12345678901234567," * 7999 + "5\n") * 2)["g7999"] == ["5", "5"]

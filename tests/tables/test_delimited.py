import numpy as np
import pytest

from termwise import DataWarning, InputError
from termwise.tables.dialect import TableDialect
from termwise.tables.files import TableFile

CLEAN = "längd,b,y\n1.5,-2,1200.25\n2.5,3,4\n"


@pytest.fixture
def read(tmp_path):
    def reader(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        table = TableFile(path, TableDialect(**options)).whole()
        return {name: table.numbers(name, gaps=True).tolist() for name in table.names}

    return reader


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.strip(),
        *(CLEAN.replace(",", separator) for separator in ";\t|"),
        *(
            CLEAN.replace("\n", ending)
            for ending in ("\r\n", "\r", "\n\n", "\n,,\n", ",\n", "\n \n")
        ),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        CLEAN.replace(",", " , "),
        CLEAN.replace("-", "\N{MINUS SIGN}"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("1200.25", '"1,200.25"'),
        'längd,b,y\n"1,5",-2,"1200,25"\n"2,5",3,4\n',
        "längd;b;y\n1,5;-2;1.200,25\n2,5;3;4\n",
        "Survey, spring\n\n" + CLEAN,
        "Survey,,\n,,\n" + CLEAN,
        "# made by an instrument\n" + CLEAN + "# end\n",
        CLEAN.replace("1200.25", "\uff11\uff12\uff10\uff10\uff0e\uff12\uff15"),
        "sep=;\n" + CLEAN.replace(",", ";"),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, content):
    assert read(content) == {"längd": [1.5, 2.5], "b": [-2, 3], "y": [1200.25, 4]}


def test_numbers_are_read_exactly(read, random):
    values = (random.normal(size=500) * 10.0 ** random.integers(-30, 30, 500)).tolist()
    assert read("a,b\n" + "".join(f"{value!r},0\n" for value in values))["a"] == values


def test_one_column(read):
    assert read("a\n1,5\n2,25\n") == read("a\n1.5\n2.25\n") == {"a": [1.5, 2.25]}


def test_other_columns_settle_a_doubtful_mark(read):
    assert read("a;b\n1.250;0,5\n")["a"] == [1250]
    assert read("a;b\n1.250;0.5\n")["a"] == [1.25]


def test_a_doubtful_mark_is_never_guessed(read):
    with pytest.raises(InputError, match=r"column 'a', row 3: '1,250'.*--decimal"):
        read("a;b\n7;1\n1,250;2\n")
    assert read("a;b\n1,250;2\n", decimal=",")["a"] == [1.25]
    assert read("a;b\n1,250;2\n", decimal=".")["a"] == [1250]


def test_spellings_of_missing(read):
    assert np.isnan(read("a,b\n,1\nNA,1\nn/a,1\nNULL,1\n?,1\n#N/A,1\n")["a"]).tolist() == [True] * 6


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\1\x81", "not a CSV"),
        ("Title\n\na,b\n1,\n\n3,oops\n", "column 'b', row 6: 'oops' is not a number"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "row 3 has 3 cells"),
        ("a,a\n1,2\n", "2 columns are named 'a'"),
        ("a,b\n1,inf\n", "column 'b', row 2: the value is infinite"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize("units", ["m,s,kg", "[m],-,m/s2", "(cm),,1/s"])
def test_a_row_of_units_is_skipped(read, units):
    with pytest.warns(DataWarning, match="row 2 .* units"):
        assert read(CLEAN.replace("\n", f"\n{units}\n", 1)) == read(CLEAN)


@pytest.mark.parametrize("first", ["red,NA,-", "red,oops,7", "2020-01-01,off,off"])
def test_a_first_row_with_gaps_is_not_taken_for_units(tmp_path, first):
    (path := tmp_path / "data.csv").write_text(f"a,b,c\n{first}\nblue,1,2\nred,3,4\n")
    assert TableFile(path).whole().rows == 3


def test_money_shares_and_truths(read):
    table = read('a,b,c\n"$1,200.50",12%,TRUE\n($3.25),0.5 %,false\n')
    assert table == {"a": [1200.5, -3.25], "b": [0.12, 0.005], "c": [1, 0]}

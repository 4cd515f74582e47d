import pytest
from hypothesis import given
from hypothesis import strategies as st

from termwise import InputError
from termwise.tables.delimited import open_text

WESTERN = st.text(bytes(range(9, 256)).decode("cp1252", "ignore").replace("\r", ""), max_size=30)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def reader(content):
        path.write_bytes(content)
        with open_text(path) as file:
            return file.read().removeprefix("\ufeff")

    path = tmp_path_factory.mktemp("encodings") / "table.csv"
    return reader


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@given(WESTERN)
def test_short_unicode_files(read, encoding, text):
    assert read(text.encode(encoding)) == text


@given(WESTERN)
def test_short_windows_files(read, text):
    text = f"é,{text}"  # This cannot be the start of UTF-8.
    assert read(text.encode("cp1252")) == text


def test_a_cell_cannot_declare_the_encoding(read):
    text = 'page,price\n<meta charset="koi8-r"> coding: koi8-r,5 €\n'
    assert read(text.encode("cp1252")) == text


@pytest.mark.parametrize("content", [b"a,b\0\1", b"\x81\x8d,a", "a,b\n1,2\n".encode("utf-16-le")])
def test_other_bytes_are_refused(read, content):
    with pytest.raises(InputError, match="not a CSV"):
        read(content)

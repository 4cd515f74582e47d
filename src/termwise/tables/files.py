"""The one reader of every command: CSV, TSV, xlsx and Parquet; gzipped, or on standard input."""

import gzip
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from termwise.errors import InputError
from termwise.tables.delimited import delimited_blocks, open_text
from termwise.tables.dialect import TableDialect
from termwise.tables.rows import every_row, observations
from termwise.tables.table import Table

MAX_UNPACKED = 2**30


def _ahead(blocks: Iterator[Table]) -> Iterator[Table]:
    """Reads each block while the caller works on the one before."""
    with ThreadPoolExecutor(1) as reader:
        block = next(blocks, None)
        while block:
            coming = reader.submit(next, blocks, None)
            yield block
            block = coming.result()


class TableFile:
    """A file that can be read any number of times, in blocks of rows that fit in memory."""

    def __init__(
        self, path: Path, dialect: TableDialect | None = None, aligned: bool = False
    ) -> None:
        """The path "-" is standard input.

        If a result must be `aligned` with the file row for row, empty rows and totals are kept.
        """
        self._rows = every_row if aligned else observations
        self.label = "standard input" if str(path) == "-" else str(path)
        self.path, self.dialect = path, dialect or TableDialect()
        with self._named():
            if str(path) == "-" or path.is_fifo():
                self.path = self._scratch("piped")
                with self.path.open("wb") as copy:
                    shutil.copyfileobj(
                        sys.stdin.buffer if str(path) == "-" else path.open("rb"), copy
                    )
            if self._opens_with(b"\x1f\x8b"):
                self.path = self._unpacked()

    def _scratch(self, name: str) -> Path:
        folder = tempfile.mkdtemp(prefix="termwise-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder, name)

    def _opens_with(self, signature: bytes) -> bool:
        if self.path.is_dir():
            return False
        with self.path.open("rb") as file:
            return file.read(len(signature)) == signature

    def _unpacked(self) -> Path:
        path = self._scratch("unpacked")
        with gzip.open(self.path) as packed, path.open("wb") as copy:
            while copy.write(packed.read(2**22)):
                if copy.tell() > MAX_UNPACKED:
                    raise InputError("it unpacks to more than the limit of 1 GiB; unpack it first")
        return path

    @contextmanager
    def _named(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"cannot read {self.label}: {error}") from None
        except UnicodeError:
            raise InputError(f"cannot read {self.label}: save it as UTF-8 throughout") from None
        except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
            if getattr(error, "errno", None):
                raise
            raise InputError(f"cannot read {self.label}: it is damaged ({error})") from None

    def _blocks(self) -> Iterator[Table]:
        if self.path.is_dir() or self._opens_with(b"PAR1\x15"):
            from termwise.tables.parquet import parquet_blocks

            return _ahead(parquet_blocks(self.path, self.dialect))
        if self._opens_with(b"PK\3\4"):
            return iter([self._sheet])
        return _ahead(delimited_blocks(self.path, self.dialect))

    def __iter__(self) -> Iterator[Table]:
        with self._named():
            yield from self._rows(self._blocks())

    @cached_property
    def _sheet(self) -> Table:
        from termwise.tables.workbook import read_sheet

        return read_sheet(self.path, self.dialect)

    def whole(self) -> Table:
        blocks = list(self)
        parts = zip(*(block.columns for block in blocks), strict=True)
        columns = [part[0] if len(part) == 1 else pa.concat_arrays(part) for part in parts]
        numbers = np.concatenate([block.row_numbers for block in blocks])
        return Table(blocks[0].names, columns, len(numbers), blocks[0].dialect, numbers)

    def text(self) -> str:
        with self._named(), open_text(self.path) as file:
            return file.read().removeprefix("\ufeff")

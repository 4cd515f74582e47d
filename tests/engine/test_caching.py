"""The kernel cache, on a kernel that compiles in a moment."""

import errno
import os

import numba
import pytest
import sympy

from termwise.engine.jit import kernel


def triple(x):
    return 3 * x


def compilations():
    """How many a new process would need."""
    compiled = kernel(triple)
    assert compiled(14) == 42
    return compiled.stats.cache_misses.total()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize(
    "damaged",
    [lambda b: b"", lambda b: b[:2000], lambda b: b[:999] + bytes(64) + b[1063:]],
    ids=["emptied", "cut", "overwritten"],
)
def test_a_damaged_file_is_rebuilt(folder, damaged):
    assert compilations() == 1
    (path,) = folder.glob("*/*")
    path.write_bytes(damaged(path.read_bytes()))
    assert (compilations(), compilations()) == (1, 0)


def test_each_signature_has_its_own_code(folder):
    assert (kernel(triple)(14), kernel(triple)(0.5), compilations()) == (42, 1.5, 0)


def test_a_full_disk_costs_only_the_compilation(folder, monkeypatch, caplog):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert (compilations(), compilations()) == (1, 1)
    assert not list(folder.glob("*/*"))
    assert "No space left" in caplog.text


def test_nothing_is_kept_elsewhere_if_the_folder_cannot_be_made(folder):
    folder.touch()
    assert (compilations(), compilations()) == (1, 1)


def test_the_users_own_numba_code_still_compiles():
    x = sympy.Symbol("x")
    assert numba.njit(sympy.lambdify(x, x + 2))(1.0) == 3.0

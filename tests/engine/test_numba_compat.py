"""What happens under a Numba whose private names have changed, on kernels that compile at once."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import numba, numpy as np
numba.version_info = numba.version_info._replace(short=(99, 0))
{change}
from termwise.engine.jit import inline, kernel
from termwise.engine.simd import load, reduce_sum

@inline
def four(rows, at):
    return reduce_sum(load(rows[1], at, 4))

@kernel
def eight(rows):
    return four(rows, 0) + four(rows, 4)

print(eight(np.arange(16, dtype=np.float32).reshape(2, 8)), eight.stats.cache_hits.total())
"""
CHANGES = {
    "a class is gone": "del numba.core.codegen.JITCodeLibrary",
    "our cache is ignored": """
def ignored(self, cache):
    if type(cache).__module__.startswith("numba"):
        self.__dict__["_cache"] = cache
numba.core.dispatcher.Dispatcher._cache = property(lambda self: self.__dict__["_cache"], ignored)
""",
    "an option is gone": """
def njit(*functions, njit=numba.njit, **options):
    if "_nrt" in options:
        raise KeyError("_nrt")
    return njit(*functions, **options)
numba.njit = njit
""",
}


def run(folder, change="", **environment):
    script = folder / "script.py"
    if not script.exists():  # Numba's own cache goes by the file's time.
        script.write_text(SCRIPT.format(change=change))
    environment |= {"NUMBA_CACHE_DIR": str(folder / "cache")}
    command = [sys.executable, script]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_a_new_numba_keeps_our_cache_if_its_private_names_still_work(tmp_path):
    assert [run(tmp_path).stdout for _ in range(2)] == ["92.0 0\n", "92.0 1\n"]
    assert list(tmp_path.glob("cache/kernels-*/*"))


@pytest.mark.parametrize("change", CHANGES.values(), ids=list(CHANGES))
def test_plain_njit_stands_in_and_compiles_only_once(tmp_path, change):
    assert [run(tmp_path, change).stdout for _ in range(2)] == ["92.0 0\n", "92.0 1\n"]
    assert not list(tmp_path.glob("cache/kernels-*"))


def test_a_disabled_compiler_is_named_as_the_cause(tmp_path):
    assert "InputError: NUMBA_DISABLE_JIT is set" in run(tmp_path, NUMBA_DISABLE_JIT="1").stderr

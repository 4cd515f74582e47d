"""How kernels are compiled and cached.

Compiled code holds no GIL, counts no references and allocates nothing: Python owns every
array and passes it in. Division by zero gives infinity or NaN, as in NumPy.
"""

import hashlib
import logging
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from platformdirs import user_cache_path

F = TypeVar("F", bound=Callable[..., Any])

_KEPT_FOLDERS = 40
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
    # Sums may be reordered and fused. Nothing may assume that NaN and infinity are absent.
    "fastmath": {"contract", "reassoc"},
}


def _prune(root: Path) -> None:
    """Remove the kernels of all but the latest few versions."""
    with suppress(OSError):
        folders = sorted(root.glob("kernels-" + "[0-9a-f]" * 16), key=os.path.getmtime)
        for folder in folders[:-_KEPT_FOLDERS]:
            shutil.rmtree(folder)


@cache
def _cache_folder(parts: tuple[str, ...]) -> str:
    """A folder named for the sources, since Numba misses an edit to a callee in another file."""
    package = Path(__file__).parent.parent
    digest = hashlib.sha256()
    for part in parts:
        for path in sorted((package / part).rglob("*.py")):
            digest.update(path.read_bytes())
    root = numba.config.CACHE_DIR or user_cache_path("termwise")
    folder = Path(root, "kernels-" + digest.hexdigest()[:16])
    if not folder.exists():
        _prune(Path(root))
    return str(folder)


def kernel(function: F) -> F:
    """Compile a function that Python calls, on first use, and keep the result on disk."""
    compiled = numba.njit(**_OPTIONS)(function)
    # A kernel's callees are in its own folder, or in the engine or the operator table.
    own = "/".join(function.__module__.split(".")[1:-1])
    parts = ("formula", "engine", own)
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _cache_folder(parts)
    with suppress(RuntimeError):  # With no writable folder, each process compiles for itself.
        compiled.enable_caching()
    numba.config.CACHE_DIR = theirs
    return compiled


class _LinkOnly(JITCodeLibrary):
    """Code that is only ever linked into a kernel, where it is optimised and made machine code.

    Numba would also do both for it alone, and again for each routine that calls it, which
    doubles the wait for the first fit.
    """

    _finalized: bool

    def _optimize_final_module(self) -> None:
        """The kernel does this."""

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # This keeps a copy.
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_final_module()


class _LinkOnlyCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _LinkOnly(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def routine(function: F, **options: bool) -> F:
    """Compile a function that only compiled code calls."""
    compiled = numba.njit(
        no_cpython_wrapper=True, pipeline_class=_LinkOnlyCompiler, **_OPTIONS, **options
    )(function)
    # Left alone, Numba compiles it afresh for each constant that a caller passes.
    template = compiled.get_call_template
    compiled.get_call_template = lambda kinds, named: template(
        tuple(map(numba.types.unliteral, kinds)), named
    )
    return compiled


def inline(function: F) -> F:
    """Compile a small function into each of its callers."""
    return routine(function, forceinline=True)


class _Announcer(event.Listener):
    """Explains the wait, the first time that a kernel is not found in the cache."""

    said = False

    def on_start(self, happening: Any) -> None:
        if not self.said and happening.data["dispatcher"].__module__.startswith("termwise."):
            self.said = True
            logging.getLogger("termwise").warning(
                "Compiling for this machine. It takes up to 30 s, and only once."
            )

    def on_end(self, happening: Any) -> None:
        """Numba requires this method; there is nothing to say at the end."""


event.register("numba:compile", _Announcer())

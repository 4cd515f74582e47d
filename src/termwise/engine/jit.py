"""How kernels are compiled.

Compiled code holds no GIL, counts no references and allocates nothing: Python owns every
array and passes it in. Division by zero gives infinity or NaN, as in NumPy.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from termwise.engine.caching import KernelCache

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
    # Sums may be reordered and fused. Nothing may assume that NaN and infinity are absent.
    "fastmath": {"contract", "reassoc"},
}


def kernel(function: F) -> F:
    """Compile a function that Python calls, on first use, and keep the result on disk."""
    compiled = numba.njit(**_OPTIONS)(function)
    compiled._cache = KernelCache(function)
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


def device_function(function: F, **options: bool) -> F:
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
    return device_function(function, forceinline=True)

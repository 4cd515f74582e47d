"""How kernels are compiled.

Compiled code holds no GIL, counts no references and allocates nothing: Python owns every
array and passes it in. Division by zero gives infinity or NaN, as in NumPy.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from termwise.engine._numba_compat import cached_jit, link_only_jit
from termwise.engine.caching import KernelCache
from termwise.errors import InputError

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    # Sums may be reordered and fused. Nothing may assume that NaN and infinity are absent.
    "fastmath": {"contract", "reassoc"},
}


def _refuse(*arguments: Any) -> None:
    raise InputError(
        "NUMBA_DISABLE_JIT is set, but termwise's kernels are vector instructions that "
        "cannot run as Python; unset it"
    )


def kernel(function: F) -> F:
    """Compile a function that Python calls, on first use, and keep the result on disk."""
    if numba.config.DISABLE_JIT:
        return cast(F, _refuse)
    return cached_jit(function, KernelCache(function), **_OPTIONS)


def device_function(function: F, **options: bool) -> F:
    """Compile a function that only compiled code calls."""
    if numba.config.DISABLE_JIT:
        return function
    return link_only_jit(function, **_OPTIONS, **options)


def inline(function: F) -> F:
    """Compile a small function into each of its callers."""
    return device_function(function, forceinline=True)

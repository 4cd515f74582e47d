"""Every use of Numba's private names, and the plain `njit` that stands in if they stop working.

They halve the first compilation and give kernels a safer disk cache. A Numba newer than
`_LAST_TESTED` gets them only after a small kernel has been compiled, saved and loaded with them.
"""

import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numba

_LAST_TESTED = (0, 68)
_UNCOUNTED = {"_nrt": False, "no_cfunc_wrapper": True}
"""Options for code that counts no references to its arrays, and has no entry for C."""


class _Cache:
    """Numba's interface to a cache, over a store with `get(key)` and `store[key] = bytes`."""

    cache_path = None

    def __init__(self, store: Any) -> None:
        self.store = store

    def _key(self, signature: Any, codegen: Any) -> str:
        return repr((signature, codegen.magic_tuple(), numba.__version__, sys.version))

    def load_overload(self, signature: Any, context: Any) -> Any:
        """None has Numba compile the kernel, and then save it."""
        context.refresh()
        if payload := self.store.get(self._key(signature, context.codegen())):
            return numba.core.compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        payload = numba.core.serialize.dumps(result._reduce())
        self.store[self._key(signature, result.codegen)] = payload


@cache
def _link_only_compiler() -> type:
    """For code that is only ever linked into a kernel, where it is optimised and assembled.

    Numba would also do both for it alone, and again for each function that calls it.
    """

    class Library(numba.core.codegen.JITCodeLibrary):
        def _optimize_final_module(self) -> None:
            """The kernel does this."""

        def _finalize_final_module(self) -> None:
            self._finalized = True
            self._get_module_for_linking()  # This keeps a copy.
            for function in self._final_module.functions:
                if not function.is_declaration:
                    function.linkage = "available_externally"
            super()._finalize_final_module()

    class Compiler(numba.core.compiler.Compiler):
        def compile_extra(self, function: Any) -> Any:
            self.state.library = Library(self.state.targetctx.codegen(), function.__qualname__)
            return super().compile_extra(function)

    return Compiler


def _cached(function: Callable[..., Any], store: Any, **options: Any) -> Any:
    compiled = numba.njit(**_UNCOUNTED, **options)(function)
    compiled._cache = _Cache(store)
    return compiled


def _link_only(function: Callable[..., Any], **options: Any) -> Any:
    compiled = numba.njit(
        no_cpython_wrapper=True, pipeline_class=_link_only_compiler(), **_UNCOUNTED, **options
    )(function)
    # Left alone, Numba compiles it afresh for each constant that a caller passes.
    template = compiled.get_call_template
    compiled.get_call_template = lambda kinds, named: template(
        tuple(map(numba.types.unliteral, kinds)), named
    )
    return compiled


@cache
def _internals_work() -> bool:
    if numba.version_info.short <= _LAST_TESTED:
        return True
    with suppress(Exception):  # A private name can change in any way.
        add, store = _link_only(lambda a, b: a + b), dict[str, bytes]()
        first, second = (_cached(lambda a: add(a, 1), store) for _ in range(2))
        return first(1) == second(1) == 2 and bool(second.stats.cache_hits)
    return False


@cache
def _plain_options() -> dict[str, bool]:
    """Counting references slows every run, so it stays off for as long as Numba allows."""
    with suppress(Exception):
        numba.njit(**_UNCOUNTED)(lambda: None)()
        return _UNCOUNTED
    return {}


def cached_jit(function: Callable[..., Any], store: Any, **options: Any) -> Any:
    """`njit`, with the machine code kept in `store`, or failing that in Numba's own cache."""
    if _internals_work():
        return _cached(function, store, **options)
    with suppress(RuntimeError):  # Numba has no folder that it can write to.
        return numba.njit(cache=True, **_plain_options(), **options)(function)
    return numba.njit(**_plain_options(), **options)(function)


def link_only_jit(function: Callable[..., Any], **options: Any) -> Any:
    """`njit`, for a function that only compiled code calls."""
    if _internals_work():
        return _link_only(function, **options)
    return numba.njit(**_plain_options(), **options)(function)

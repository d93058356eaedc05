"""Numba decorators for the inner loops."""

from collections.abc import Callable
from functools import wraps
from pickle import UnpicklingError
from typing import Any

from numba import njit

jit_inline = njit(inline="always", error_model="numpy")


def jit_cached(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` without the GIL, and cache the machine code on disk where possible."""
    uncached = njit(nogil=True, error_model="numpy")(function)
    try:
        dispatcher = njit(cache=True, nogil=True, error_model="numpy")(function)
    except RuntimeError:  # No cache directory is writable.
        dispatcher = uncached

    def call_and_repair_cache(*arguments: Any) -> Any:
        try:
            return dispatcher(*arguments)
        except EOFError, UnpicklingError:  # The cache is corrupt; recompiling clears it.
            dispatcher.recompile()
            return dispatcher(*arguments)

    @wraps(function)
    def call_compiled(*arguments: Any) -> Any:
        nonlocal dispatcher
        try:
            return call_and_repair_cache(*arguments)
        except OSError:  # Only the cache does I/O, and it does so before the function runs.
            dispatcher = uncached
            return dispatcher(*arguments)

    return call_compiled

"""The one way to compile with numba. Importing this module loads numba, which takes about 0.25 s."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys

from kpreduce.errors import LimitReached
from kpreduce.limits import compiler_deadline

Function = TypeVar("Function", bound=Callable[..., Any])


def jit(function: Function, *, fastmath: bool = False, inline: bool = False) -> Function:
    """Compile a function at its first call, and keep the machine code on disk where a folder can be written.

    The result runs without the interpreter's lock, and divides by zero as numpy does.
    """
    compiled = njit(function, error_model="numpy", fastmath=fastmath, forceinline=inline, nogil=True)
    with suppress(RuntimeError):  # numba found no folder that it may write to.
        compiled._cache = _QuickCache(function)  # type: ignore[no-untyped-call]
    return cast(Function, compiled)


class _QuickCache(FunctionCache):
    """numba's own cache, less the refresh that imports all that the compiler needs and takes as long as numba itself.

    Stored code needs only the runtime, unless it hashes strings. The compiler refreshes for itself.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        target_context.refresh = lambda: None
        try:
            return super().load_overload(sig, target_context)  # type: ignore[no-untyped-call]
        finally:
            del target_context.refresh


def jit_fastmath(function: Function) -> Function:
    """`jit` with floating-point operations reordered for speed, so only for code that proves nothing."""
    return jit(function, fastmath=True)


def jit_inline(function: Function) -> Function:
    """`jit` for a small step of a hot loop, which is copied into its compiled callers."""
    return jit(function, inline=True)


def jit_inner(function: Function) -> Function:
    """`jit` for a function that only compiled code calls, and that makes no array. It compiles faster.

    Its machine code is kept on disk as part of its callers'.
    """
    options: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, njit(function, error_model="numpy", **options))


class _DeadlineListener(event.Listener):
    """Looks at the deadline of `compiling_within` before each pass of the compiler. What is done stays on disk."""

    def on_start(self, _event: object) -> None:
        deadline = compiler_deadline.get()
        if deadline is None:
            return
        _say_that_it_compiles()
        try:
            deadline.check()
        except LimitReached as limit:
            raise LimitReached(limit.reason, "while compiling, which only the first runs do") from None

    def on_end(self, _event: object) -> None:
        """A pass that has ended needs no check."""


@cache
def _say_that_it_compiles() -> None:
    logging.getLogger("kpreduce").warning("note: compiling, which only the first runs after installing do")


event.register("numba:run_pass", _DeadlineListener())

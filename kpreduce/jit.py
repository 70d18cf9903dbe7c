"""The one way to compile with numba. Importing this module loads numba, which takes about 0.4 s."""

import logging
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

from kpreduce.errors import LimitReached
from kpreduce.limits import compiler_deadline

Function = TypeVar("Function", bound=Callable[..., Any])


def jit(function: Function, *, fastmath: bool = False, inline: bool = False) -> Function:
    """Compile a function at its first call, and keep the machine code on disk where a folder can be written.

    The result runs without the interpreter's lock, and divides by zero as numpy does.
    """
    compile_with = partial(
        njit, function, error_model="numpy", fastmath=fastmath, forceinline=inline, nogil=True
    )
    try:
        return cast(Function, compile_with(cache=True))
    except RuntimeError:  # numba found no folder that it may write to.
        return cast(Function, compile_with(cache=False))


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

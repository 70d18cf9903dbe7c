"""Run a loop in the interpreter or compiled. Both give the same result, so the switch may come at any call.

A *loop* is a function of a module that numba can compile whole. It takes integers, columns and named tuples of
them, always of the same types, and returns an integer.
"""

import sys
import time
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import TYPE_CHECKING, Any, cast

from kpreduce.limits import Deadline, compiling_within

if TYPE_CHECKING:
    from concurrent.futures import Executor

Loop = Callable[..., int]

# Loading numba and the compiled code takes about this long, and the interpreter merges so many states meanwhile.
_LOADING_SECONDS = 0.25
_STATES_WHILE_LOADING = 1_000_000

_interpreted_seconds = 0.0


class Runner:
    """Calls loops for one search.

    ``wide`` says that its numbers do not fit 64-bit words. A search whose numbers do fit may still start
    ``on_lists``, which the interpreter reads a third faster. It then asks `leaves_lists` now and then.
    """

    def __init__(self, deadline: Deadline, *, wide: bool = False, on_lists: bool = False) -> None:
        self._deadline = deadline
        self._wide = wide
        self._on_lists = wide or on_lists

    def leaves_lists(self) -> bool:
        """Whether the search must now turn its lists into columns of words. It says so once at most."""
        if self._on_lists and not self._wide and _is_compiling():
            self._on_lists = False
            return True
        return False

    def expect(self, states: int) -> None:
        """Say that about so many states are still to be merged. If they are many, compiling need not wait."""
        global _interpreted_seconds
        if states >= _STATES_WHILE_LOADING and not self._wide:
            _interpreted_seconds = _LOADING_SECONDS

    def run(self, loop: Loop, *arguments: Any) -> int:
        """Call a loop. The first call after installation may reach the deadline while it compiles."""
        global _interpreted_seconds
        if self._wide:
            return loop(*arguments)
        if not self._on_lists and _is_compiling():
            return self._compiled(loop, arguments)(*arguments)
        started = time.thread_time()
        result = loop(*arguments)
        _interpreted_seconds += time.thread_time() - started
        return result

    def run_both(self, loop: Loop, first: tuple[Any, ...], second: tuple[Any, ...]) -> int:
        """Make two calls that write to different cells, on two cores if they are compiled, and add their results."""
        if self._on_lists or not _is_compiling():
            return self.run(loop, *first) + self.run(loop, *second)
        compiled = self._compiled(loop, first)
        other = _second_core().submit(compiled, *second)
        own = compiled(*first)
        # On a busy machine the other thread may not even have started, and waiting for it would cost more.
        return own + (compiled(*second) if other.cancel() else other.result())

    def _compiled(self, loop: Loop, arguments: tuple[Any, ...]) -> Loop:
        compiled = _compiled_module(loop.__module__)[loop.__name__]
        if not compiled.overloads:
            with compiling_within(self._deadline):
                compiled.compile(tuple(map(compiled.typeof_pyval, arguments)))
        return cast(Loop, compiled)


def _is_compiling() -> bool:
    # Where another part of the program has loaded numba, most of the price is paid.
    return _interpreted_seconds >= (_LOADING_SECONDS / 10 if "numba" in sys.modules else _LOADING_SECONDS)


@cache
def _compiled_module(module: str) -> dict[str, Any]:
    """A copy of a module's names in which its functions are compiled, and call each other's compiled forms."""
    from kpreduce.jit import jit

    names = vars(sys.modules[module]).copy()
    for name, function in names.items():
        if isinstance(function, FunctionType) and function.__module__ == module:
            names[name] = jit(FunctionType(function.__code__, names), inline=name.startswith("_"))
    return names


@cache
def _second_core() -> "Executor":
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(max_workers=1)

"""Deadlines, and the size limits past which input is refused."""

import gc
import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from kpreduce.errors import InputError, LimitReached, Stop

MAX_FILE_BYTES = 2**30
MAX_ITEMS = 2_000_000
MAX_STATES = 10_000_000
MAX_DIGITS = 1_000_000
MAX_EXPONENT = 10_000
MAX_NESTING = 100
MAX_ARRAY_BYTES = 2**31
MAX_SEARCH_BYTES = 4 * 2**30
# How long after its deadline a search may take to stop with what it has.
GRACE_SECONDS = 1

_OBJECTS_BETWEEN_COLLECTIONS = 5_000_000
_interrupt = threading.Event()


def interrupted() -> bool:
    """Whether Ctrl-C was pressed inside `interruptible`. A batch stops when it was."""
    return _interrupt.is_set()


@contextmanager
def interruptible() -> Iterator[None]:
    """Make the first Ctrl-C expire every deadline, so that searches return what they have.

    A second Ctrl-C raises ``KeyboardInterrupt``. A handler that the caller installed is left alone.
    """
    if (
        threading.current_thread() is not threading.main_thread()
        or signal.getsignal(signal.SIGINT) is not signal.default_int_handler
    ):
        yield
        return

    def expire(*_: object) -> None:
        if interrupted():
            raise KeyboardInterrupt
        _interrupt.set()

    signal.signal(signal.SIGINT, expire)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        _interrupt.clear()


@contextmanager
def paused_collector() -> Iterator[None]:
    """Run the cycle collector seldom. It would rescan a large acyclic model many times as it grows."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


class Deadline:
    """The moment at which a search gives up; never, if ``seconds`` is None."""

    def __init__(self, seconds: float | None = None) -> None:
        if seconds is not None and not seconds >= 0:
            raise InputError(f"a time limit is a number of seconds from 0 up, not {seconds}")
        self._end = math.inf if seconds is None else time.monotonic() + seconds

    def remaining(self) -> float:
        return 0.0 if interrupted() else max(0.0, self._end - time.monotonic())

    def shorten(self, seconds: float) -> None:
        """Leave at most so many seconds from now."""
        self._end = min(self._end, time.monotonic() + seconds)

    def expired(self) -> bool:
        return self.remaining() == 0

    def check(self) -> None:
        if self.expired():
            raise LimitReached(Stop.INTERRUPTED if interrupted() else Stop.TIME)


class GracePeriod(Deadline):
    """A moment in which a search that was stopped, even by Ctrl-C, works out the bounds it has."""

    def __init__(self) -> None:
        super().__init__(GRACE_SECONDS)

    def remaining(self) -> float:
        return max(0.0, self._end - time.monotonic())


compiler_deadline: ContextVar[Deadline | None] = ContextVar("compiler_deadline", default=None)


@contextmanager
def compiling_within(deadline: Deadline) -> Iterator[None]:
    """Make a call that numba has to compile raise `LimitReached` at the deadline. This does not load numba."""
    token = compiler_deadline.set(deadline)
    try:
        yield
    finally:
        compiler_deadline.reset(token)

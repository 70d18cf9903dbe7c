"""A command's time limit, which starts before its input is read."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from kpreduce.errors import LimitReached, Stop
from kpreduce.limits import GRACE_SECONDS, Deadline

_LONGEST_ALARM = 10**8


class _Overdue(BaseException):
    """It may come between any two steps, so no search may catch it and go on."""


class TimeBudget:
    def __init__(self, seconds: float | None) -> None:
        self._deadline = None if seconds is None else Deadline(seconds)

    def left(self) -> float | None:
        return None if self._deadline is None else self._deadline.remaining()

    @contextmanager
    def enforced(self, doing: str = "reading the input") -> Iterator[None]:
        """Raise `LimitReached` soon after the limit, wherever the work stands. It must have no partial result."""
        seconds = self.left()
        if seconds is None or not hasattr(signal, "setitimer"):
            yield
            return

        def ring(*_: object) -> None:
            raise _Overdue

        signal.signal(signal.SIGALRM, ring)
        try:
            try:
                # Work that looks at its own deadline stops first, and can say more about why.
                signal.setitimer(signal.ITIMER_REAL, min(seconds + GRACE_SECONDS, _LONGEST_ALARM))
                yield
            finally:
                signal.setitimer(signal.ITIMER_REAL, 0)
        except _Overdue:
            raise LimitReached(Stop.TIME, f"while {doing}") from None

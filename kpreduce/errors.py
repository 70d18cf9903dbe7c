"""The exception hierarchy."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from importlib.util import find_spec


class KpreduceError(Exception):
    """The base of every error that kpreduce raises on purpose."""


class InputError(KpreduceError, ValueError):
    """A file or an argument is malformed, or is past a stated size limit."""


class OutputError(KpreduceError):
    """A file could not be written. Whatever stood at its path is untouched."""


class MissingExtra(KpreduceError, ImportError):
    """An optional dependency is not installed."""


class Stop(StrEnum):
    """Why a search ended. Each reason equals and prints as its plain string."""

    def __repr__(self) -> str:
        return repr(self.value)

    CLOSED = "gap closed"
    TIME = "time limit"
    INTERRUPTED = "interrupted"
    PRECISION = "precision limit"
    SIZE = "size limit"
    MEMORY = "memory limit"
    CERTIFICATE_SIZE = "certificate size limit"
    # An outside solver crashed, or ended with neither a solution nor "infeasible".
    SOLVER_FAILURE = "solver failure"


class LimitReached(KpreduceError):
    """Time or memory ran out, or the user pressed Ctrl-C. Searches turn this into ``unknown``.

    Attributes:
        reason: Which limit it was.
        detail: What was known, or was still to do, at that moment. It may be empty.
    """

    def __init__(self, reason: Stop, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.reason}, {self.detail}" if self.detail else str(self.reason)


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put a file name or a position in front of any input error raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def require_extra(module: str, extra: str) -> None:
    """Raise unless ``module``, which the named extra installs, is present."""
    if find_spec(module) is None:
        raise MissingExtra(f"this needs {module}, from the '{extra}' extra: run pip install {module}")


def quoted(value: object) -> str:
    """A user's text for a message: escaped, and cut short if it is long."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."

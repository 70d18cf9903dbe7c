"""Square roots, rounded down in integer arithmetic."""

from flint import fmpq


def root_below(value: fmpq, digits: int) -> fmpq:
    """A decimal that is at most √value, and agrees with it to about ``digits`` significant digits."""
    magnitude = (len(str(value.p)) - len(str(value.q))) // 2
    scale = fmpq(10) ** (digits - magnitude)
    return (value * scale**2).floor().isqrt() / scale

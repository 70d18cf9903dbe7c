"""Floats, read as the fractions that their author meant."""

import math
import struct
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from numbers import Real
from typing import Any

from flint import fmpq

from kpreduce.errors import InputError, quoted
from kpreduce.exact.numbers import ONE, ZERO, exact_float, rational

# By bytes per float: its `struct` code, and the distance from 1 to the next float.
_WIDTHS = {2: ("e", 2.0**-10), 4: ("f", 2.0**-23), 8: ("d", 2.0**-52)}
_LARGEST_DENOMINATOR = 10**6
# A row typed with fewer decimal places than this, such as three times 0.33, is not taken as rounded.
_FEWEST_ROUNDED_PLACES = 6
# However long or coarse a row is, it may miss 1 by no more than this.
_LARGEST_MISS = 0.002


def exact_entry(value: Any) -> fmpq:
    """A Python or numpy number, with a float read as the fraction meant."""
    if width := _float_width(value):
        return _meant_number(float(value), width)
    return rational(int(value) if type(value).__name__ == "bool" else value)


def exact_row(values: Sequence[Any]) -> list[fmpq]:
    """Python or numpy probabilities, which must sum to 1 but for the rounding of floats."""
    widths = set(map(_float_width, values))
    if 0 not in widths:
        return _meant_row([float(value) for value in values], min(widths, default=8))
    row = [exact_entry(value) for value in values]
    if stray := [p for p in row if not ZERO <= p <= 2]:
        raise InputError(f"{quoted(stray[0])} is not a probability")
    if (total := sum(row, ZERO)) == ONE:
        return row
    if widths == {0}:
        raise InputError(f"the probabilities sum to {total}, not to 1")
    return _meant_row([float(p) for p in row], min(widths - {0}))


def _float_width(value: Any) -> int:
    """The bytes of a Python or numpy float, and 0 for anything else."""
    if isinstance(value, float):
        return 8
    is_numpy_float = isinstance(value, Real) and hasattr(value, "dtype") and value.dtype.kind == "f"
    return min(value.dtype.itemsize, 8) if is_numpy_float else 0


@lru_cache(maxsize=2**16)
def _meant_number(value: float, width: int) -> fmpq:
    """The short fraction that rounds to a float of ``width`` bytes, or else its shortest decimal."""
    if not math.isfinite(value):
        raise InputError(f"{value} is not a finite number")
    if value == int(value) and abs(value) <= 2**53:
        return fmpq(int(value))
    simple = _short_fraction(value, width, _WIDTHS[width][1] * abs(value))
    return rational(_shortest_decimal(value, width)) if simple is None else simple


def _meant_row(values: Sequence[float], width: int) -> list[fmpq]:
    """Probabilities that sum to exactly 1, and are positive exactly where ``values`` are.

    Short fractions are taken if they sum to 1. Failing that, the decimals are divided by their sum.
    """
    for value in values:
        if not 0 <= value <= 2:
            raise InputError(f"{value} is not a probability")
    # Single-precision rows are often stored in double precision.
    widths = [8, 4] if width == 8 and all(_narrowed(value, 4) == value for value in values) else [width]
    for size in widths:
        if size < width and sum(map(exact_float, values), ZERO) == ONE:
            return [exact_float(value) for value in values]
        if row := _short_row(values, size, _WIDTHS[size][1]):
            return row
    decimals = [_shortest_decimal(value, widths[-1]) for value in values]
    row = [rational(decimal) for decimal in decimals]
    if (total := sum(row, ZERO)) == ONE:
        return row
    allowed = (len(values) + 2) * _WIDTHS[widths[-1]][1]
    places = max((-int(decimal.as_tuple().exponent) for decimal in decimals), default=0)
    if places >= _FEWEST_ROUNDED_PLACES:
        # The row may have been printed to a number of places, or to a number of significant digits.
        digits = max(_FEWEST_ROUNDED_PLACES, *(len(decimal.as_tuple().digits) for decimal in decimals))
        units = [10.0 ** max(-places, min(d.adjusted() + 1, 0) - digits) for d in decimals if d]
        if typed := _short_row(values, widths[-1], max(units) / 2):
            return typed
        allowed = max(allowed, 0.499 * sum(units))
    if abs(total - ONE) > exact_float(min(allowed, _LARGEST_MISS)):
        raise InputError(f"the probabilities sum to {float(total):.15g}, not to 1")
    return [p / total for p in row]


def _short_row(values: Sequence[float], width: int, tolerance: float) -> list[fmpq] | None:
    row = []
    for value in values:
        if (simple := _short_fraction(value, width, tolerance)) is None:
            return None
        row.append(simple)
    return row if sum(row, ZERO) == ONE else None


@lru_cache(maxsize=2**16)
def _short_fraction(value: float, width: int, tolerance: float) -> fmpq | None:
    """A fraction within the tolerance that is too simple to lie there by chance, and is 0 only for 0."""
    if not value:
        return ZERO
    decimal = _shortest_decimal(value, width)
    places = -int(decimal.as_tuple().exponent)
    if places <= 0 or not tolerance:
        return rational(decimal)
    by_chance = min(0.3 / math.sqrt(tolerance), 10 ** (min(places, 20) / 2), _LARGEST_DENOMINATOR)
    nearest = Fraction(value).limit_denominator(max(1, int(by_chance)))
    if nearest and abs(nearest - Fraction(value)) <= tolerance:
        return rational(nearest)
    return rational(decimal) if len(decimal.as_tuple().digits) <= 1.5 * width else None


def _shortest_decimal(value: float, width: int) -> Decimal:
    if width == 8:
        return Decimal(repr(value)).normalize()
    texts = (f"{value:.{digits}e}" for digits in range(17))
    return Decimal(next(text for text in texts if _narrowed(float(text), width) == value))


def _narrowed(value: float, width: int) -> float:
    code = _WIDTHS[width][0]
    try:
        return float(struct.unpack(code, struct.pack(code, value))[0])
    except OverflowError:
        return math.inf

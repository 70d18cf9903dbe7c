"""Integer rows that imply a strict inequality, so that whatever meets them meets the true one."""

from typing import NamedTuple

from flint import fmpq

from kpreduce.exact.numbers import ZERO
from kpreduce.interop.programmes.model import largest
from kpreduce.solvers.options import Inequality
from kpreduce.solvers.rounding import RoundedRow


class InwardRow(NamedTuple):
    """A choice that clears the true bound by ``margin`` meets the row. With no margin the two are equivalent."""

    inequality: Inequality
    margin: fmpq


def inward(row: RoundedRow, bits: int, ceiling: int | None) -> InwardRow:
    """The row itself if it is exact and no coefficient passes ``ceiling``; else one of ``bits``-bit numbers."""
    coefficients = row.coefficients
    if row.exact and (ceiling is None or largest(coefficients.values()) <= ceiling):
        return InwardRow(row.inequality(), ZERO)
    limit = int(((row.bound[0] - row.residues[1]) / row.unit).ceil()) - 1
    if sum(c for c in coefficients.values() if c > 0) <= limit:
        return InwardRow(Inequality({}, 0), ZERO)
    # A coefficient that breaks the row by itself need be no larger, and would use up the bits.
    breaking = limit + 1 - sum(c for c in coefficients.values() if c < 0)
    coefficients = {option: min(c, max(breaking, 0)) for option, c in coefficients.items()}
    shift = max(0, largest(coefficients.values()).bit_length() - bits)
    short = Inequality({option: -(-c >> shift) for option, c in coefficients.items()}, limit >> shift)
    lost = row.limit - limit + ((len(coefficients) + 1) << shift)
    return InwardRow(short, row.unit * lost)

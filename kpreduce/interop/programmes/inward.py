"""Integer rows that imply a strict inequality, so that whatever meets them meets the true one."""

from typing import NamedTuple

from kpreduce.interop.programmes.model import largest
from kpreduce.solvers.options import Inequality
from kpreduce.solvers.rounding import RoundedRow


class InwardRow(NamedTuple):
    """If it is ``exact``, the true inequality implies the row too."""

    inequality: Inequality
    exact: bool


def inward(row: RoundedRow, bits: int) -> InwardRow:
    """The row itself if it is exact, and otherwise a stricter one whose coefficients have ``bits`` bits."""
    if row.exact:
        return InwardRow(row.inequality(), exact=True)
    limit = int(((row.bound[0] - row.residues[1]) / row.unit).ceil()) - 1
    if sum(c for c in row.coefficients.values() if c > 0) <= limit:
        return InwardRow(Inequality({}, 0), exact=True)
    # A coefficient that breaks the row by itself need be no larger, and would use up the bits.
    breaking = max(0, limit + 1 - sum(c for c in row.coefficients.values() if c < 0))
    coefficients = {option: min(c, breaking) for option, c in row.coefficients.items()}
    shift = max(0, largest(coefficients.values()).bit_length() - bits)
    short = {option: -(-c >> shift) for option, c in coefficients.items()}
    # A limit below all that the terms can reach is as good as any other there.
    floor = sum(c for c in short.values() if c < 0) - 1
    return InwardRow(Inequality(short, max(floor, limit >> shift)), exact=False)

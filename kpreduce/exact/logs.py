"""Numbers of the form q + Σ cᵢ·log nᵢ, with q and cᵢ rational, and their exact comparison.

Logarithms of pairwise coprime integers are independent over the rationals, and a non-zero rational
combination of them is transcendental. So such a number is rational exactly when its logarithms cancel over a
coprime basis; otherwise it is not 0, and refining an interval around it settles its sign.
"""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from flint import arb, ctx, fmpq, fmpz

from kpreduce.exact.numbers import ONE, ZERO, rounded_down

_FIRST_PRECISION = 128
# The logarithm of any number that fits in memory has fewer whole bits than this.
_GUARD_BITS = 64


class LogSum(NamedTuple):
    """``constant`` plus ``coefficient·log(n)`` for each entry ``n: coefficient`` of ``logs``."""

    constant: fmpq
    logs: dict[int, fmpq]

    @staticmethod
    def of(constant: fmpq, terms: Iterable[tuple[fmpq, fmpq]] = ()) -> "LogSum":
        """``constant`` plus ``coefficient·log(ratio)`` for each ``(coefficient, ratio)``."""
        logs: dict[int, fmpq] = {}
        for coefficient, ratio in terms:
            for number, part in (int(ratio.p), coefficient), (int(ratio.q), -coefficient):
                if number != 1:
                    logs[number] = logs.get(number, ZERO) + part
        return LogSum(constant, logs)

    @staticmethod
    def combination(terms: Iterable[tuple[fmpq, "LogSum"]]) -> "LogSum":
        """The sum of ``factor·value`` over each ``(factor, value)``."""
        constant = ZERO
        logs: dict[int, fmpq] = {}
        for factor, value in terms:
            if factor:
                constant += factor * value.constant
                for number, coefficient in value.logs.items():
                    logs[number] = logs.get(number, ZERO) + factor * coefficient
        return LogSum(constant, logs)

    def plus(self, other: "LogSum") -> "LogSum":
        if self.logs and other.logs:
            return LogSum.combination([(ONE, self), (ONE, other)])
        return LogSum(self.constant + other.constant, self.logs or other.logs)

    def times(self, factor: fmpq) -> "LogSum":
        return LogSum(factor * self.constant, {n: factor * c for n, c in self.logs.items()})

    def sign(self) -> int:
        low, high = self.bracket(_FIRST_PRECISION)
        if low.p <= 0 <= high.p:
            low, _ = self._narrow_bracket(0)
        return 0 if not low else 1 if low.p > 0 else -1

    def below(self, other: "LogSum | fmpq") -> bool:
        limit = other if isinstance(other, LogSum) else LogSum(other, {})
        if self.logs == limit.logs:
            return bool(self.constant < limit.constant)
        return self.plus(limit.times(-ONE)).sign() < 0

    def bracket(self, precision: int) -> tuple[fmpq, fmpq]:
        """Rationals below and above the number, from each logarithm taken to ``precision`` binary places."""
        if not self.logs:
            return self.constant, self.constant
        middle = error = ZERO
        for number, coefficient in self.logs.items():
            middle += coefficient * _logarithm(number, precision)
            error += abs(coefficient)
        unit = fmpz(1) << precision
        return self.constant + (middle - error) / unit, self.constant + (middle + error) / unit

    def enclosure(self, bits: int) -> tuple[fmpq, fmpq]:
        """Rationals below and above the number, within a relative 2^-bits; equal if it is rational."""
        low, high = self._narrow_bracket(bits + 2)
        return (low, high) if low == high else (rounded_down(low, bits + 3), -rounded_down(-high, bits + 3))

    def _narrow_bracket(self, bits: int) -> tuple[fmpq, fmpq]:
        if not self.logs:
            return self.constant, self.constant
        precision = _FIRST_PRECISION
        low, high = self.bracket(precision)
        if low <= self.constant <= high and _cancel(self.logs):
            return self.constant, self.constant
        while (high - low) * 2**bits >= min(abs(low), abs(high)):
            precision *= 2
            low, high = self.bracket(precision)
        return low, high


NOTHING = LogSum(ZERO, {})


@lru_cache(maxsize=2**14)
def _logarithm(number: int, precision: int) -> fmpz:
    """An integer within 1 of 2^precision·log(number)."""
    with ctx.workprec(precision + _GUARD_BITS):
        scaled = arb(number).log() * (fmpz(1) << precision)
        nearest = (scaled.mid() + 0.5).floor().unique_fmpz()
        assert nearest is not None and abs(scaled - nearest) < 1
        return nearest


def _cancel(logs: dict[int, fmpq]) -> bool:
    """Rewrite the sum over pairwise coprime numbers, and see whether anything is left."""
    pending = list(logs.items())
    coprime: dict[int, fmpq] = {}
    product = fmpz(1)
    while pending:
        number, coefficient = pending.pop()
        if number == 1 or not coefficient:
            continue
        if product.gcd(fmpz(number)) == 1:
            coprime[number] = coefficient
            product *= number
            continue
        other = next(known for known in coprime if math.gcd(known, number) > 1)
        shared = math.gcd(other, number)
        other_coefficient = coprime.pop(other)
        product //= other
        pending += [
            (number // shared, coefficient),
            (other // shared, other_coefficient),
            (shared, coefficient + other_coefficient),
        ]
    return not coprime

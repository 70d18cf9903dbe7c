"""Numbers of the form q + Σ cᵢ·log nᵢ, with q and cᵢ rational, and their exact comparison.

Logarithms of pairwise coprime integers are independent over the rationals, and a non-zero rational
combination of them is transcendental. So such a number is rational exactly when its logarithms cancel over a
coprime basis; otherwise it is not 0, and refining an interval around it settles its sign.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

from flint import arb, ctx, fmpq, fmpz

from kpreduce.exact.numbers import ZERO

_FIRST_PRECISION = 128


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

    def is_rational(self) -> bool:
        """Whether the logarithms cancel, so that the number equals ``constant``."""
        return not self.logs or (self._log_ball(_FIRST_PRECISION).contains(0) and _cancel(self.logs))

    def sign(self) -> int:
        low = self.enclosure(1)[0]
        return (low > 0) - (low < 0)

    def below(self, other: "LogSum | fmpq") -> bool:
        limit = other if isinstance(other, LogSum) else LogSum(other, {})
        return LogSum.combination([(fmpq(1), self), (fmpq(-1), limit)]).sign() < 0

    def enclosure(self, bits: int) -> tuple[fmpq, fmpq]:
        """Rationals below and above the number, within a relative 2^-bits; equal if it is rational."""
        precision = bits + 64
        while self.logs:
            with ctx.workprec(precision):
                ball = self._log_ball(precision)
                if precision == bits + 64 and ball.contains(0) and _cancel(self.logs):
                    break
                ball += arb(self.constant)
                if ball.rel_accuracy_bits() > bits + 1:
                    return _dyadic(ball.lower()), _dyadic(ball.upper())
            precision *= 2
        return self.constant, self.constant

    def _log_ball(self, precision: int) -> arb:
        with ctx.workprec(precision):
            return sum((arb(number).log() * coefficient for number, coefficient in self.logs.items()), arb(0))


NOTHING = LogSum(ZERO, {})


def _dyadic(point: arb) -> fmpq:
    mantissa, exponent = point.man_exp()
    return mantissa * fmpq(2) ** int(exponent)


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

"""The options' laws as 64-bit integers, with products that are rounded in a known direction."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from kpreduce.encoding.options import Options
from kpreduce.exact.numbers import ONE, power_of_two_near

Words = NDArray[np.int64]

# A fraction has two halves, so that either half times a price fits a word.
_HALF_BITS = 22
_HALF_MASK = 2**_HALF_BITS - 1
FRACTION_BITS = 2 * _HALF_BITS
PRICE_BITS = 36


def times_rounded_up(fractions: Words, prices: Words) -> Words:
    """Each fraction, of size at most 2, times its price, which lies from 0 to 2^PRICE_BITS."""
    low = ((fractions & _HALF_MASK) * prices + _HALF_MASK) >> _HALF_BITS
    products: Words = ((fractions >> _HALF_BITS) * prices + low + _HALF_MASK) >> _HALF_BITS
    return products


class FixedPointLaws:
    """Each option's row, and its mean less β in units of ``reward_scale``, rounded up to fractions."""

    def __init__(self, options: Options, beta: fmpq) -> None:
        highest = max(options.means) - beta
        lowest = min(options.means) - beta
        self.reward_scale = power_of_two_near(max(highest, -lowest) or ONE)
        self.surpluses = _fractions(options.means, beta, self.reward_scale)
        self.probabilities = _fractions(list(chain.from_iterable(map(dict.values, options.rows))))
        self.targets = np.fromiter(chain.from_iterable(options.rows), np.intp)
        self.starts = np.cumsum([0, *map(len, options.rows)])
        self._state_of = np.array(options.state_of)

    def advantages(self, potential: Words, kappa: Words) -> Words:
        """At least κ·(m − β) + Ph − h for each option. Neither κ nor the potential may be negative."""
        onward = times_rounded_up(self.probabilities, potential[self.targets])
        expected: Words = np.add.reduceat(onward, self.starts[:-1])
        present: Words = potential[self._state_of]
        return times_rounded_up(self.surpluses, kappa) + expected - present


def _fractions(values: Sequence[fmpq], origin: fmpq | int = 0, unit: fmpq = ONE) -> Words:
    # A model repeats a few numbers many times, and hashing one costs more than converting it.
    distinct = dict(zip(map(id, values), values, strict=True))
    factor = 2**FRACTION_BITS / unit
    rounded = {key: int(((value - origin) * factor).ceil()) for key, value in distinct.items()}
    return np.fromiter(map(rounded.__getitem__, map(id, values)), np.int64)

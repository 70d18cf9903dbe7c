"""The advantages behind a refutation's `close` and `tighten` steps, in whole numbers over one denominator."""

from collections.abc import Mapping, Sequence, Set
from itertools import accumulate
from math import lcm
from operator import mul, sub
from typing import Any, NamedTuple

from flint import fmpq

from kpreduce.checker.basics import Laws, require

RARITY_UNIT = 2**20
_MOST_RARITY = 2**60
# Advantages are rounded to this share of the unit of the prices.
_RESOLUTION = 2**64


class Prices(NamedTuple):
    """The numbers of one step."""

    potential: Sequence[fmpq | int]
    kappa: fmpq
    multipliers: Sequence[fmpq | int]
    levels: Mapping[int, fmpq]


class Excess(NamedTuple):
    """A row in one case, with each pair's least coefficient moved to the right: Σ amounts ≤ slack."""

    amounts: dict[int, int]
    slack: int


def weighted_sum(rows: Sequence[Excess], multipliers: Sequence[Any]) -> tuple[dict[int, Any], Any]:
    """A non-negative sum of the rows, as Σ charges ≤ allowance. Both are whole if the multipliers are."""
    charges: dict[int, Any] = {}
    allowance = 0
    for row, multiplier in zip(rows, multipliers, strict=True):
        if multiplier:
            require(multiplier > 0, "a multiplier is negative")
            allowance += multiplier * row.slack
            charges |= {o: charges.get(o, 0) + multiplier * amount for o, amount in row.amounts.items()}
    return charges, allowance


class Play(NamedTuple):
    """While above β, a member plays only ``options``, and j at most RARITY_UNIT/rarity[j] of the time."""

    options: Set[int]
    rarity: Mapping[int, int]


class Advantages:
    """Their average under the optimal play of a member above β is ≥ 0, and > 0 if κ > 0."""

    def __init__(self, laws: Laws, beta: fmpq) -> None:
        self._laws = laws
        # Each option's κ·(m − β) + Ph − h is a whole combination of h and κ, which comes last, over a denominator.
        self._places: list[int] = []
        self._factors: list[int] = []
        self._ends: list[int] = []
        self._denominators: list[int] = []
        self._options_at: list[set[int]] = [set() for _ in range(laws.pairs)]
        for option, pair in enumerate(laws.pair):
            self._options_at[pair].add(option)
        for state, row, mean in zip(laws.state, laws.row, laws.mean, strict=True):
            factors, denominator = _whole([*row.values(), mean - beta])
            self._places += [*row, laws.states, state]
            self._factors += [*factors, -denominator]
            self._ends.append(len(self._places) - 1)
            self._denominators.append(denominator)

    def close(self, prices: Prices, rows: Sequence[Excess], takeable: Set[int], play: Play) -> None:
        """Require that no advantage is positive, and that either all are negative or κ > 0."""
        strictly = not prices.kappa
        uncharged, charges = self._terms(prices, rows, takeable, rounded_down=strictly)
        largest = _largest(uncharged, charges, play)
        require(largest < 0 or (largest == 0 and not strictly), "an advantage is positive")

    def tighten(self, prices: Prices, rows: Sequence[Excess], takeable: Set[int], play: Play) -> Play:
        """A member that plays j a share y of the time pays its whole charge, so (1 − y)·largest + y·a ≥ charge."""
        uncharged, charges = self._terms(prices, rows, takeable, rounded_down=False)
        largest = max(_largest(uncharged, charges, play), 0)
        rarity = dict(play.rarity)
        for option in play.options:
            room = largest - charges.get(option, 0) * RARITY_UNIT
            needed = (largest - uncharged[option]) * RARITY_UNIT
            if needed > room * rarity.get(option, RARITY_UNIT):
                rarity[option] = min(needed // room, _MOST_RARITY) if room > 0 else _MOST_RARITY
        return Play(play.options, rarity)

    def _terms(
        self, prices: Prices, rows: Sequence[Excess], takeable: Set[int], *, rounded_down: bool
    ) -> tuple[list[int], dict[int, int]]:
        """Each option's advantage before its charge, and the charges in units that are RARITY_UNIT times as large."""
        laws = self._laws
        numbers, _ = _whole([*prices.potential, prices.kappa, *prices.multipliers, *prices.levels.values()])
        numbers = [number * (_RESOLUTION // RARITY_UNIT) for number in numbers]
        first_row = laws.states + 1
        first_level = first_row + len(rows)
        require(prices.kappa >= 0, "a multiplier is negative")

        charges, allowance = weighted_sum(rows, numbers[first_row:first_level])
        for pair, level in zip(prices.levels, numbers[first_level:], strict=True):
            allowance -= level
            for option in takeable & self._options_at[pair]:
                charges[option] = charges.get(option, 0) - level
                require(charges[option] >= 0, "a level is above a charge")

        values = [number * RARITY_UNIT for number in numbers[:first_row]]
        running = list(accumulate(map(mul, self._factors, map(values.__getitem__, self._places))))
        ends = [running[end] for end in self._ends]
        fractions = zip(map(sub, ends, [0, *ends]), self._denominators, strict=True)
        allowance *= RARITY_UNIT
        if rounded_down:
            return [allowance + top // bottom for top, bottom in fractions], charges
        return [allowance - -top // bottom for top, bottom in fractions], charges


def _largest(uncharged: Sequence[int], charges: Mapping[int, int], play: Play) -> int:
    advantages = list(uncharged)
    for option, charge in charges.items():
        advantages[option] -= charge * play.rarity.get(option, RARITY_UNIT)
    return max(map(advantages.__getitem__, play.options), default=-1)


def _whole(numbers: Sequence[fmpq | int]) -> tuple[list[int], int]:
    """The numerators of some numbers over their common denominator, and that denominator."""
    terms = [(int(number.numerator), int(number.denominator)) for number in numbers]
    common = lcm(*[bottom for _, bottom in terms])
    return [top * (common // bottom) for top, bottom in terms], common

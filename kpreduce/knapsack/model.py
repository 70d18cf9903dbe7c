"""The 0-1 knapsack: choose items of most value whose weights fit the capacity."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

from flint import fmpz

from kpreduce.errors import InputError, located, quoted
from kpreduce.exact.numbers import Number, rational
from kpreduce.limits import MAX_ITEMS

# Exponents and a common denominator can make a short text stand for very long numbers.
MAX_TOTAL_BITS = 2**29
_SHORT_DECIMAL = re.compile(r"[0-9]{1,50}(?:\.[0-9]{0,50})?")


@dataclass(frozen=True)
class Knapsack:
    """A knapsack in whole numbers. `Knapsack.of` builds one from decimals or fractions.

    The user's values are ``values / value_scale``, and likewise weights and capacity. Items count from 1.
    ``stated_optimum`` is what the file claims, in the user's units.
    """

    values: tuple[int, ...]
    weights: tuple[int, ...]
    capacity: int
    name: str = "knapsack"
    value_scale: int = 1
    weight_scale: int = 1
    item_names: tuple[str, ...] | None = None
    stated_optimum: Fraction | None = None

    def __post_init__(self) -> None:
        count = len(self.values)
        if not 1 <= count <= MAX_ITEMS:
            raise InputError(f"a knapsack has from 1 to {MAX_ITEMS:,} items, not {count:,}")
        if len(self.weights) != count:
            raise InputError(f"{count} values but {len(self.weights)} weights")
        if self.item_names is not None and len(self.item_names) != count:
            raise InputError(f"{count} items but {len(self.item_names)} names")
        for kind, numbers in ("value", self.values), ("weight", self.weights), ("capacity", [self.capacity]):
            if set(map(type, numbers)) != {int}:
                raise InputError(f"a {kind} is not a Python int; Knapsack.of reads other numbers")
            if min(numbers) < 0:
                raise InputError(f"a {kind} is negative")

    @classmethod
    def of(
        cls,
        values: Iterable[Number],
        weights: Iterable[Number],
        capacity: Number,
        *,
        name: str = "knapsack",
        item_names: Sequence[str] | None = None,
        stated_optimum: Fraction | None = None,
    ) -> "Knapsack":
        """Read numbers of any kind exactly, and scale them to the smallest whole ones."""
        with located("values"):
            whole_values, value_scale = _scaled(values)
        with located("weights"):
            (*whole_weights, whole_capacity), weight_scale = _scaled([*weights, capacity])
        return cls(
            tuple(whole_values),
            tuple(whole_weights),
            whole_capacity,
            name,
            value_scale,
            weight_scale,
            None if item_names is None else tuple(item_names),
            stated_optimum,
        )

    def value_of(self, items: Iterable[int]) -> Fraction:
        """The total value of some items, in the user's units."""
        return Fraction(sum(self.values[index] for index in self._indices(items)), self.value_scale)

    def fits(self, items: Iterable[int]) -> bool:
        return sum(self.weights[index] for index in self._indices(items)) <= self.capacity

    def stated_optimum_holds(self, lower: Fraction, upper: Fraction) -> bool | None:
        """Whether the file's claim is right, given proved bounds; None if it makes none or they leave it open."""
        if self.stated_optimum is None:
            return None
        if not lower <= self.stated_optimum <= upper:
            return False
        return True if lower == upper else None

    def _indices(self, items: Iterable[int]) -> set[int]:
        indices = {item - 1 for item in items}
        if strays := [index + 1 for index in indices if not 0 <= index < len(self.values)]:
            raise InputError(
                f"there is no item {quoted(strays[0])}: items count from 1 to {len(self.values)}"
            )
        return indices


def _scaled(numbers: Iterable[Number]) -> tuple[list[int], int]:
    given = list(numbers)
    whole = [number for number in given if type(number) is int]
    if len(whole) == len(given):
        return whole, 1
    ratios = list(_ratios(given))
    denominators = {denominator for _, denominator in ratios}
    scale = fmpz(1)
    for denominator in denominators:
        scale = scale.lcm(denominator)
        check_total_bits(scale.bit_length() * len(given))
    factors = {denominator: int(scale // denominator) for denominator in denominators}
    whole = [numerator * factors[denominator] for numerator, denominator in ratios]
    common = int(reduce(fmpz.gcd, whole, scale))
    return whole if common == 1 else [number // common for number in whole], int(scale // common)


def _ratios(numbers: list[Number]) -> Iterator[tuple[int, int]]:
    """Numerators and denominators, not always in lowest terms."""
    bits = 0
    for number in numbers:
        if type(number) is int:
            yield number, 1
        elif isinstance(number, str) and _SHORT_DECIMAL.fullmatch(number):
            # Several times as quick as `rational`, for the numbers that fill large files.
            whole, _, decimals = number.partition(".")
            yield int(whole + decimals), 10 ** len(decimals)
        else:
            exact = rational(number)
            bits += exact.height_bits()
            check_total_bits(bits)
            yield int(exact.p), int(exact.q)


def check_total_bits(bits: int) -> None:
    """Refuse a list of numbers that would take this many bits, before it is built."""
    if bits > MAX_TOTAL_BITS:
        raise InputError(
            f"written out whole, the numbers would pass the limit of {MAX_TOTAL_BITS:,} bits in all"
        )

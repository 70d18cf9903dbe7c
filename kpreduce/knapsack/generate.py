"""Knapsacks of Pisinger's classes (2005) and of Jooken, Leyman and De Causmaecker's (2022)."""

import re
from collections.abc import Callable
from functools import partial
from math import isqrt

from flint import fmpq

from kpreduce.errors import InputError, located, quoted
from kpreduce.exact.numbers import Number, rational
from kpreduce.knapsack.model import Knapsack, check_total_bits
from kpreduce.knapsack.rand48 import Rand48
from kpreduce.limits import MAX_ITEMS

JOOKEN = "jooken"
PISINGER_NUMBERS = {
    "uncorrelated": 1,
    "weakly-correlated": 2,
    "strongly-correlated": 3,
    "inverse-strongly-correlated": 4,
    "almost-strongly-correlated": 5,
    "subset-sum": 6,
    "similar-weights": 9,
    "spanner-uncorrelated": 11,
    "spanner-weakly-correlated": 12,
    "spanner-strongly-correlated": 13,
    "multiple-strongly-correlated": 14,
    "profit-ceiling": 15,
    "circle": 16,
}
CLASSES = (*PISINGER_NUMBERS, JOOKEN)
PUBLISHED_NAME = re.compile(r"knapPI_([0-9]{1,2})_([0-9]{1,18})_([0-9]{1,18})_([0-9]{1,18})", re.IGNORECASE)

_SPANNER_BASES = {11: 1, 12: 2, 13: 3}
_Item = tuple[int, int]
_Draw = Callable[[int], int]


def class_name(kind: str | int) -> str:
    """The entry of `CLASSES` that a name, one of Pisinger's numbers or ``pisinger-N`` stands for."""
    spelled = re.sub(r"[\s_]+", "-", str(kind).strip().lower())
    if spelled in CLASSES:
        return spelled
    for name, number in PISINGER_NUMBERS.items():
        if spelled.removeprefix("pisinger-") == str(number):
            return name
    raise InputError(f"there is no knapsack class {quoted(kind)}; choose from {', '.join(CLASSES)}")


def generate_knapsack(
    kind: str | int,
    items: int,
    *,
    data_range: int = 1000,
    seed: int = 1,
    capacity: int | None = None,
    groups: int | None = None,
    small_share: Number | None = None,
    epsilon: Number | None = None,
    noise: int | None = None,
) -> Knapsack:
    """A knapsack of one of `CLASSES`. In Pisinger's classes, seeds 1 to 100 give the published instances.

    The last five keywords belong to the ``jooken`` class, whose paper calls them c, g, f, ε and s. They
    default to ``1000 * data_range``, 10 (fewer if a group would have under two items), 1/10, 1/10000 and 100.
    """
    name = class_name(kind)
    _require_whole("the number of items", items, 1)
    _require_whole("the range", data_range, 1)
    if items > MAX_ITEMS:
        raise InputError(f"a knapsack has at most {MAX_ITEMS:,} items")
    check_total_bits(items * data_range.bit_length())
    if name == JOOKEN:
        return _jooken(
            items,
            seed,
            1000 * data_range if capacity is None else capacity,
            groups,
            _share("the share of small items", "1/10" if small_share is None else small_share),
            _share("epsilon", "1/10000" if epsilon is None else epsilon),
            100 if noise is None else noise,
        )
    if any(given is not None for given in (capacity, groups, small_share, epsilon, noise)):
        raise InputError(f"capacity, groups, small share, epsilon and noise belong to {JOOKEN}, not {name}")
    return _pisinger(PISINGER_NUMBERS[name], items, data_range, seed)


def published_knapsack(name: str) -> Knapsack:
    """The instance of Pisinger's with this name: ``knapPI_<class>_<items>_<range>_<1 to 100>``."""
    match = PUBLISHED_NAME.fullmatch(name)
    if not match:
        raise InputError(f"{quoted(name)} is not a name such as knapPI_3_200_1000_7")
    number, items, data_range, seed = map(int, match.groups())
    with located(name):
        if not 1 <= seed <= 100:
            raise InputError("the last number of a published name is from 1 to 100")
        return generate_knapsack(number, items, data_range=data_range, seed=seed)


def _pisinger(number: int, items: int, data_range: int, seed: int) -> Knapsack:
    draw = Rand48(seed).below
    if number in _SPANNER_BASES:
        drawn = [_pisinger_item(_SPANNER_BASES[number], data_range, draw) for _ in range(2)]
        bases = [(-(-value // 5), -(-weight // 5)) for value, weight in drawn]
        next_item = partial(_spanner_item, bases, data_range, draw)
    else:
        next_item = partial(_pisinger_item, number, data_range, draw)
    values, weights = zip(*(next_item() for _ in range(items)), strict=True)
    # Instance h of the published hundred holds h/101 of the total weight. Other seeds go round again.
    capacity = max((seed % 101 or 50) * sum(weights) // 101, max(weights))
    return Knapsack(values, weights, capacity, _name("knapPI", number, items, data_range, seed))


def _pisinger_item(number: int, data_range: int, draw: _Draw) -> _Item:
    tenth = data_range // 10
    size = 1 + draw(data_range)
    match number:
        case 1:
            return 1 + draw(data_range), size
        case 2:
            return max(1, size - tenth + draw(2 * tenth + 1)), size
        case 3:
            return size + tenth, size
        case 4:
            return size, size + tenth
        case 5:
            return size + tenth - data_range // 1000 + draw(2 * data_range // 1000 + 1), size
        case 6:
            return size, size
        case 9:
            return size, 100 * data_range + draw(max(tenth, 1))
    # The published classes from 14 on discard their first draw.
    weight = 1 + draw(data_range)
    match number:
        case 14:
            return weight + (2 if weight % 6 else 3) * tenth, weight
        case 15:
            return -(-weight // 3) * 3, weight
    return isqrt(4 * weight * (4 * data_range - weight)) // 3, weight


def _spanner_item(bases: list[_Item], data_range: int, draw: _Draw) -> _Item:
    draw(data_range)  # The published instances discard this draw.
    multiplier = 1 + draw(10)
    value, weight = bases[draw(2)]
    return multiplier * value, multiplier * weight


def _jooken(
    items: int, seed: int, capacity: int, groups: int | None, small_share: fmpq, epsilon: fmpq, noise: int
) -> Knapsack:
    large_items = items - int((items * small_share).floor())
    if groups is None:
        groups = min(10, max(2, 1 + large_items // 2))
    _require_whole("the capacity", capacity, 1)
    _require_whole("the number of groups", groups, 2)
    _require_whole("the noise", noise, 1)
    check_total_bits(items * max(capacity, noise).bit_length())
    if groups > 1 + max(large_items, 1):
        raise InputError(f"{items} items fill at most {1 + max(large_items, 1)} groups")
    sizes: list[int] = []
    for group in range(1, groups):
        # Halving further changes nothing once the half is below the unit of epsilon * capacity.
        half = fmpq(1, 2) ** min(group, capacity.bit_length() + epsilon.q.bit_length())
        sizes += [int(((half + epsilon) * capacity).floor())] * (large_items // (groups - 1))
    sizes += [0] * (items - len(sizes))
    draw = Rand48(seed).below
    values, weights = zip(*((size + 1 + draw(noise), size + 1 + draw(noise)) for size in sizes), strict=True)
    return Knapsack(values, weights, capacity, _name(JOOKEN, items, capacity, groups, seed))


def _name(prefix: str, *numbers: int) -> str:
    return "_".join([prefix, *(str(fmpq(number)) for number in numbers)])


def _require_whole(what: str, number: int, least: int) -> None:
    if type(number) is not int or number < least:
        raise InputError(f"{what} must be a whole number from {least} up")


def _share(what: str, number: Number) -> fmpq:
    with located(what):
        share = rational(number)
    if not 0 <= share <= 1:
        raise InputError(f"{what} must be from 0 to 1")
    return share

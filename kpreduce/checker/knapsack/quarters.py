"""Replay a meeting in the middle: no sum of the first two quarters and of the last two keeps within the limits."""

import struct
from itertools import chain
from math import isqrt

from kpreduce import limits
from kpreduce.checker.knapsack.quarter_loops import (
    DIGIT_BITS,
    EMPTY,
    KEY_BITS,
    NO_SOLUTION,
    UNFINISHED,
    Rows,
    Streams,
    scan,
)
from kpreduce.checker.knapsack.sweeps import Moves
from kpreduce.errors import LimitReached, Stop
from kpreduce.limits import Deadline
from kpreduce.loops.columns import Column, cell_bytes, column, zeros
from kpreduce.loops.jit import Runner

_SLICE = 2**15


def no_pair_fits(quarters: list[list[Moves]], room: int, budget: int, deadline: Deadline) -> bool:
    """Whether every choice from four lists of groups is over the room in weight or over the budget in cost."""
    first, second, third, fourth = (_sums(groups, deadline) for groups in quarters)
    # What the last two quarters have to spare is again a sum of two rows. Half a unit more of weight puts it after
    # an offer that just fits, so weights are doubled.
    lists = [
        [(2 * weight, cost) for weight, cost in first],
        [(2 * weight, cost) for weight, cost in second],
        [(2 * (room - weight) + 1, budget - cost) for weight, cost in third],
        [(-2 * weight, -cost) for weight, cost in reversed(fourth)],
    ]
    weights, costs = zip(*[row for rows in lists for row in rows], strict=True)
    digits = (2 * max(map(abs, weights + costs))).bit_length() // DIGIT_BITS + 1
    bits = digits * DIGIT_BITS
    aligned_weights = _aligned(weights, bits)
    keys = column([weight << KEY_BITS >> bits for weight in aligned_weights])
    rows = Rows(keys, _table(aligned_weights, digits), _table(_aligned(costs, bits), digits), digits)

    second_start = len(first)
    third_start = second_start + len(second)
    fourth_start = third_start + len(third)
    offers = [(row, second_start, third_start) for row in range(second_start)]
    spares = [(row, fourth_start, len(keys)) for row in range(third_start, fourth_start)]
    firsts, seconds, stops = map(column, zip(*offers, *spares, strict=True))
    count = len(firsts)
    streams = Streams(
        firsts, seconds, stops, zeros(2 * count), column([EMPTY] * 2 * count), len(offers), count
    )

    progress = column([0, -1, -1])
    runner = Runner(deadline)
    # A step of the scan takes as long as merging several states.
    runner.expect(6 * (len(first) * len(second) + len(third) * len(fourth)))
    outcome = UNFINISHED
    while outcome == UNFINISHED:
        deadline.check()
        outcome = runner.run(scan, rows, streams, progress, 1 + _SLICE // isqrt(digits))
    return outcome == NO_SOLUTION


def _sums(groups: list[Moves], deadline: Deadline) -> list[tuple[int, int]]:
    """The undominated weights and costs that these groups can add, by rising weight."""
    sums = [(0, 0)]
    bits = sum(abs(weight) + abs(cost) for moves in groups for weight, cost, _ in moves).bit_length()
    for moves in groups:
        # Each of four lists stands in several forms, with two numbers to a row.
        if 32 * cell_bytes(bits, wide=True) * len(sums) * (1 + len(moves)) > limits.MAX_SEARCH_BYTES:
            raise LimitReached(Stop.MEMORY)
        grown = sums.copy()
        for added_weight, added_cost, _ in moves:
            deadline.check()
            grown += [(weight + added_weight, cost + added_cost) for weight, cost in sums]
        grown.sort()
        sums = grown[:1]
        for weight, cost in grown:
            if cost < sums[-1][1]:
                sums.append((weight, cost))
    return sums


def _aligned(numbers: tuple[int, ...], bits: int) -> list[int]:
    """The numbers raised to start from 0, and scaled to fill so many bits. Sums of two compare as they did."""
    least = min(numbers)
    shift = bits - (max(numbers) - least).bit_length()
    return [(number - least) << shift for number in numbers]


def _table(numbers: list[int], digits: int) -> Column:
    """The digits of each number in turn, the leading one first."""
    row = struct.Struct(f">{digits}I")
    return column(chain.from_iterable(row.unpack(number.to_bytes(row.size, "big")) for number in numbers))

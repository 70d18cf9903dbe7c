"""Meeting in the middle without holding either half, after Schroeppel and Shamir.

The groups fall into four *quarters*, and each quarter's sums are listed. The sums of a half are then produced in
order of weight from its two lists. For n items that takes 2 * 2^(n/2) steps, whatever their numbers are.
"""

import sys
from array import array
from collections.abc import Callable, Generator
from itertools import islice
from math import isqrt, prod
from typing import cast

from kpreduce import limits
from kpreduce.loops.columns import Column, cell_bytes, column, zeros
from kpreduce.loops.jit import Runner
from kpreduce.pareto import quarter_loops
from kpreduce.pareto.core import OPTION, VALUE, WEIGHT, Core
from kpreduce.pareto.incumbent import Incumbent, Strategy
from kpreduce.pareto.quarter_loops import BEST, CURSOR_CELLS, DIGIT_BYTES, ENDED, Runs, Tables
from kpreduce.pareto.stages import WORD_BITS
from kpreduce.pareto.sweep import OutOfSpace

# A change in weight and in value, and the moves that make it as the digits of one number.
_Sum = tuple[int, int, int]

# Cores with more choices than this are left to the sweeps. So many take minutes.
_MOST_CHOICE_BITS = 64
# The sweeps may end far sooner, so each first gets some work, and more for every so many steps of a long meeting.
# They get less on wide numbers, where they are interpreted.
_SHORT_MEETING = 2**21
_LEAST_WORK, _STEPS_PER_WORK = 2**16, 8
_LEAST_WIDE_WORK, _STEPS_PER_WIDE_WORK = 2**13, 512
# The interpreter merges about this many states in the time of one step.
_STATES_PER_STEP = 6
_SLICE = 2**15


def meet_in_quarters(current_core: Callable[[], Core], best: Incumbent) -> Strategy:
    """Wait until the sweeps have had their chance, on a core that narrows meanwhile, and then try every choice."""
    core = yield from _wait(current_core)
    quarters = _quarters(core)
    # A row stands as integer objects, as bytes and as digits.
    row_bytes = 8 * cell_bytes(_bits(core), wide=True)
    if sum(_choices(core, groups) for groups in quarters) * row_bytes > limits.MAX_SEARCH_BYTES:
        raise OutOfSpace
    lists = []
    for groups in quarters:
        lists.append((yield from _sums(core, groups)))
    meeting = _Meeting(lists, core.room, best.wanted - core.value)
    runner = Runner(best.deadline)
    runner.expect(_STATES_PER_STEP * (len(lists[0]) * len(lists[1]) + len(lists[2]) * len(lists[3])))
    while meeting.advance(runner):
        sums = meeting.best()
        value = core.value + sum(value for _, value, _ in sums)
        if sums and value > best.value:
            taken = []
            for groups, (_, _, moves) in zip(quarters, sums, strict=True):
                taken += _options(core, groups, moves)
            best.choice = core.choice(taken)
            best.value = value
        yield 0  # The sweeps have had their turns.
    return {"quarters": quarters}


def _wait(current_core: Callable[[], Core]) -> Generator[int, None, Core]:
    """Pass turns until they add up to the sweeps' share of the steps that the core needs, and return that core."""
    waited = 0
    while waited < 2 ** (_MOST_CHOICE_BITS // 2):
        core = current_core()
        choices = _choices(core, list(islice(core.moves, _MOST_CHOICE_BITS + 1)))
        if choices <= 2**_MOST_CHOICE_BITS and waited >= _sweeps_share(core, 2 * isqrt(choices)):
            return core
        pause = _LEAST_WIDE_WORK + waited // 8
        waited += pause
        yield pause
    raise OutOfSpace


def _sweeps_share(core: Core, steps: int) -> int:
    if _bits(core) > WORD_BITS:
        return max(_LEAST_WIDE_WORK, (steps - _SHORT_MEETING) // _STEPS_PER_WIDE_WORK)
    return max(_LEAST_WORK, (steps - _SHORT_MEETING) // _STEPS_PER_WORK)


def _bits(core: Core) -> int:
    """No sum of the core's weights or values is longer."""
    moves = [move for moves in core.moves.values() for move in moves]
    return sum(abs(move[WEIGHT]) + abs(move[VALUE]) for move in moves).bit_length()


def _choices(core: Core, groups: list[int]) -> int:
    return prod(1 + len(core.moves[group]) for group in groups)


def _quarters(core: Core) -> list[list[int]]:
    """Two halves with about as many choices, each as a shorter quarter of heads and a longer one of tails."""
    halves: list[list[int]] = [[], []]
    for group in sorted(core.moves, key=lambda group: -len(core.moves[group])):
        min(halves, key=lambda half: _choices(core, half)).append(group)
    quarters = []
    for half in halves:
        heads: list[int] = []
        tails: list[int] = []
        for group in half:
            # Fewer heads make the tournament quicker, and the list of tails longer.
            has_room = _choices(core, [*heads, group]) ** 7 <= _choices(core, half) ** 3
            (heads if has_room else tails).append(group)
        quarters += [heads, tails]
    return quarters


def _sums(core: Core, groups: list[int]) -> Generator[int, None, list[_Sum]]:
    """The undominated sums of these groups' moves, by rising weight."""
    sums = [(0, 0, 0)]
    place = 1
    for group in groups:
        grown = sums.copy()
        for digit, move in enumerate(core.moves[group], 1):
            grown += [
                (weight + move[WEIGHT], value + move[VALUE], moves + digit * place)
                for weight, value, moves in sums
            ]
            yield 0
        grown.sort()
        sums = grown[:1]
        for entry in grown:
            if entry[VALUE] > sums[-1][VALUE]:
                sums.append(entry)
        place *= 1 + len(core.moves[group])
    return sums


def _options(core: Core, groups: list[int], moves: int) -> list[tuple[int, int]]:
    """The groups that a sum has moved, and their options."""
    taken = []
    for group in groups:
        moves, digit = divmod(moves, 1 + len(core.moves[group]))
        if digit:
            taken.append((group, core.moves[group][digit - 1][OPTION]))
    return taken


class _Meeting:
    """A scan for the most valuable four sums, one of each list, that fit ``room`` and are worth ``need`` or more."""

    def __init__(self, lists: list[list[_Sum]], room: int, need: int) -> None:
        left_heads, left_tails, right_heads, right_tails = lists
        # The right side stands negated, so its tails are reversed to rise.
        self._rows = left_heads + left_tails + right_heads + right_tails[::-1]
        tails_start = len(left_heads)
        rights_start = tails_start + len(left_tails)
        # Weights are doubled and the room made odd, so that a left sum that just fits comes before the right one.
        weights = [2 * weight for weight, _, _ in self._rows[:rights_start]]
        weights += [2 * (room - weight) + 1 for weight, _, _ in right_heads]
        weights += [-2 * weight for weight, _, _ in reversed(right_tails)]
        values = [value for _, value, _ in self._rows[:rights_start]]
        values += [need - 1 - value for _, value, _ in right_heads]
        values += [-value for _, value, _ in reversed(right_tails)]

        largest = max(map(abs, weights + values))
        width = (2 * largest).bit_length() // (8 * DIGIT_BYTES) + 1
        record = width * (len(self._rows) + 1)
        self._tables = Tables(_digits(weights, width), _digits(values, width), width, record)

        starts = range(width, record + 1, width)
        right_tails_start = rights_start + len(right_heads)
        heads = [*starts[:tails_start], *starts[rights_start:right_tails_start]]
        tails = [starts[tails_start]] * len(left_heads) + [starts[right_tails_start]] * len(right_heads)
        ends = [starts[rights_start]] * len(left_heads) + [record] * len(right_heads)
        winners, keys = zeros(2 * len(heads)), column([ENDED] * 2 * len(heads))
        self._runs = Runs(
            column(heads), column(tails), column(ends), winners, keys, len(heads), len(left_heads)
        )
        self._cursor = zeros(CURSOR_CELLS)

    def advance(self, runner: Runner) -> int:
        """Do a slice of steps, and return how many; none at the end."""
        # Most steps read only the leading digits, so slices shrink more slowly than numbers grow.
        steps = 1 + _SLICE // isqrt(self._tables.width)
        return runner.run(quarter_loops.scan, self._tables, self._runs, self._cursor, steps)

    def best(self) -> list[_Sum]:
        """The best four sums so far, or none."""
        return [self._rows[start // self._tables.width - 1] for start in self._cursor[BEST:] if start]


def _digits(numbers: list[int], width: int) -> Column:
    """A table of the numbers between two rows of zero. All are raised and scaled alike, to fill the leading digit."""
    offset = max(map(abs, numbers))
    size = DIGIT_BYTES * width
    shift = 8 * size - (2 * offset).bit_length()
    rows = [((number + offset) << shift).to_bytes(size, "big") for number in numbers]
    digits = b"".join([bytes(size), *rows, bytes(size)])
    table = array("q")
    words = bytearray(len(digits) // DIGIT_BYTES * table.itemsize)
    for byte in range(DIGIT_BYTES):
        words[table.itemsize - DIGIT_BYTES + byte :: table.itemsize] = digits[byte::DIGIT_BYTES]
    table.frombytes(words)
    if sys.byteorder == "little":
        table.byteswap()
    return cast(Column, memoryview(table))

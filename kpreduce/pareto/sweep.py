"""One pass over stages that keeps the undominated states which may still reach a target."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple
from weakref import WeakSet

from kpreduce import limits
from kpreduce.limits import Deadline
from kpreduce.loops.columns import Column, as_words, cell_bytes, column, resized, zeros
from kpreduce.loops.jit import Runner
from kpreduce.pareto import sweep_loops
from kpreduce.pareto.stages import Stages
from kpreduce.pareto.sweep_loops import (
    END,
    MERGED,
    MOVE,
    MOVING,
    POSITION,
    START,
    STAYING,
    STAYING_END,
    TRAIL_UNIT,
    UNIT,
    WRITTEN,
    Goal,
    Guide,
    Piece,
    Route,
    States,
    Sweeping,
)

# A slice of work grows with the sweep, up to what the interpreter does in a fraction of a second.
_LEAST_SLICE, _MOST_SLICE = 100, 2**19
# A trail can tell this many combinations of moves apart. A guide keeps its lists far more often.
_LONGEST_STRIDE, _GUIDE_STRIDE = 2**30, 16
_FIRST_SPACE = 256


class OutOfSpace(Exception):
    """A strategy gives up, because it would pass the memory cap or take too many steps."""


class Found(NamedTuple):
    """A state's index, and what it adds to the value of the base."""

    state: int
    value: int


class Sweep:
    """A list of states, carried through the stages in a given order.

    With a ``grain`` the states only bound the choices, and lists are kept often so as to guide another sweep.
    ``live`` has the sweeps that share the memory cap.
    """

    def __init__(
        self,
        stages: Stages,
        order: list[int],
        live: "WeakSet[Sweep]",
        deadline: Deadline,
        *,
        grain: int = 0,
        guide: "Sweep | None" = None,
    ) -> None:
        self.stages = stages
        self.order = order
        self.work = 0
        self._live = live
        self._runner = Runner(deadline, wide=stages.wide, on_lists=True)
        self._grain = grain
        self._guide = guide
        # The first list has one state, which makes no move.
        self._states = States(*[[0] * _FIRST_SPACE for _ in States._fields])
        cursor = [0] * (WRITTEN + 1)
        cursor[END] = cursor[MERGED] = cursor[WRITTEN] = 1
        cursor[UNIT] = TRAIL_UNIT
        units, starts, ends = ([0] * len(order) for _ in range(3))
        self._route = Route(order, stages.above.copy(), stages.below.copy(), units, starts, ends, cursor)
        self._cursor = self._route.cursor
        self._no_lists: Column = [0] * len(order)
        live.add(self)

    @property
    def position(self) -> int:
        """How many stages have been passed."""
        return self._cursor[POSITION]

    @property
    def size(self) -> int:
        """How many states the list has."""
        return self._cursor[END] - self._cursor[START]

    @property
    def finished(self) -> bool:
        return not self.size or self.position == len(self.order)

    def advance(self, target: int, stop: int | None = None) -> int:
        """Do a slice of work, up to the position ``stop`` at most, and return how much."""
        stages = self.stages
        stride = _GUIDE_STRIDE if self._grain else _LONGEST_STRIDE
        goal = Goal(stages.core.room, stages.need(target), stages.limit(target), self._grain, stride)
        if not goal.limit:
            self._cursor[END] = self._cursor[START]
            return 1
        if self._grain:
            # Each stage reads the list twice, a coarse list seldom shrinks, and finer passes follow.
            self._runner.expect(5 * self.size * (len(self.order) - self.position))
        if self._runner.leaves_lists():
            self._use_words()
        unread = sweep_loops.unread(self._cursor)
        self._reserve(self._cursor[WRITTEN] + min(unread, _MOST_SLICE))
        sweep = Sweeping(stages.moves, self._route, self._states, self._lists_of_guide(), goal)
        work = self._merge_in_two(sweep) if sweep_loops.is_left_to_caller(self._cursor) else 0
        stop = len(self.order) if stop is None else stop
        budget = min(_MOST_SLICE, _LEAST_SLICE + self.work // 4)
        work += self._runner.run(sweep_loops.advance, sweep, stop, budget, len(self._states.weight))
        self.work += work
        return work

    def best(self, room: int | None = None) -> Found | None:
        """The most valuable state that fits the room, which is the core's by default."""
        room = self.stages.core.room if room is None else room
        start = self._cursor[START]
        state = bisect_right(self._states.weight, room, start, self._cursor[END]) - 1
        return None if state < start else Found(state, self._states.value[state])

    def pair(self, other: "Sweep") -> tuple[Found, Found] | None:
        """The best two states that fit together, of this sweep and one over other stages."""
        room = self.stages.core.room
        if isinstance(other._states.weight, list) and not isinstance(self._states.weight, list):
            other._use_words()
        lists = self._states, self._cursor, other._states, other._cursor
        mine = self._runner.run(sweep_loops.pair, *lists, room)
        if mine < 0 or not (theirs := other.best(room - self._states.weight[mine])):
            return None
        return Found(mine, self._states.value[mine]), theirs

    def taken(self, state: int) -> list[tuple[int, int]]:
        """The groups that a state has moved, and their options."""
        taken = []
        trail = self._states.trail[state]
        for position in reversed(range(self.position)):
            unit = self._route.units[position]
            if not unit:
                continue
            digit, trail = divmod(trail, unit)
            if digit:
                taken += self.stages.options(self.order[position], digit - 1)
            if unit == TRAIL_UNIT:
                trail = self._states.trail[trail]
        return taken

    def _use_words(self) -> None:
        """Prepare for the compiled loops."""
        self.stages.moves = as_words(self.stages.moves)
        self._states = as_words(self._states)
        self._route = as_words(self._route)
        self._cursor = self._route.cursor
        self._no_lists = zeros(len(self.order))
        if self._guide:
            self._guide._use_words()

    def _lists_of_guide(self) -> Guide:
        last_position = len(self.order) - 1
        if self._guide is None:
            return Guide(self._states, self._no_lists, self._no_lists, last_position)
        return Guide(self._guide._states, self._guide._route.starts, self._guide._route.ends, last_position)

    def _merge_in_two(self, sweep: Sweeping) -> int:
        """Merge the next slice of states in two pieces at once.

        Where the pieces are cut depends on the states alone, so the result is the same on any number of cores.
        """
        cursor = self._cursor
        count = min(sweep_loops.unread(cursor), _MOST_SLICE)
        middle, end = self._cut(count // 2), self._cut(count)
        lower = Piece(cursor[STAYING], middle[0], cursor[MOVING], middle[1], cursor[WRITTEN])
        upper = Piece(middle[0], end[0], middle[1], end[1], cursor[WRITTEN] + count // 2)
        reports = column(cursor), column(cursor)
        work = self._runner.run_both(
            sweep_loops.merge, (sweep, lower, reports[0]), (sweep, upper, reports[1])
        )
        for piece, report in zip((lower, upper), reports, strict=True):
            merged = self._states, cursor[MERGED], cursor[WRITTEN]
            cursor[WRITTEN] = self._runner.run(sweep_loops.append, *merged, piece.output, report[WRITTEN])
        cursor[STAYING], cursor[MOVING] = end
        return work

    def _cut(self, count: int) -> tuple[int, int]:
        """Where the merge in hand will stand among the staying and the moving states, once it has read so many."""
        cursor, weights = self._cursor, self._states.weight
        added_weight = self.stages.moves.weight[cursor[MOVE]]
        total = cursor[STAYING] + cursor[MOVING] + count
        least, most = (
            max(cursor[STAYING], total - cursor[END]),
            min(cursor[STAYING_END], total - cursor[MOVING]),
        )
        staying = least + bisect_left(
            range(least, most),
            True,
            key=lambda state: weights[state] > weights[total - state - 1] + added_weight,
        )
        return staying, total - staying

    def _bytes_per_state(self) -> int:
        return len(States._fields) * cell_bytes(self.stages.bits, wide=self.stages.wide)

    def _reserve(self, needed: int) -> None:
        if needed <= len(self._states.weight):
            return
        others = [sweep for sweep in self._live if sweep is not self]
        held = sum(len(sweep._states.weight) * sweep._bytes_per_state() for sweep in others)
        # A quarter more is held while one column is copied.
        size = min(3 * needed, (limits.MAX_SEARCH_BYTES - held) // self._bytes_per_state() * 4 // 5)
        if size < needed:
            raise OutOfSpace
        for name in States._fields:
            longer = resized(getattr(self._states, name), self._cursor[WRITTEN], size)
            self._states = self._states._replace(**{name: longer})

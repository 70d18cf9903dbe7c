"""One pass over stages that keeps the undominated states which may still reach a target."""

from bisect import bisect_right
from typing import Any
from weakref import WeakSet

from kpreduce import limits
from kpreduce.pareto import kernel, machine
from kpreduce.pareto.kernel import END, POSITION, START, TRAIL_UNIT, WRITTEN, Goal, Route, States
from kpreduce.pareto.stages import Stages

_LEAST_SLICE, _MOST_SLICE = 100, 2**18
_LONGEST_STRIDE = 2**30


class OutOfSpace(Exception):
    """The live sweeps together would pass the memory cap."""


class Sweep:
    """With a ``grain`` the states only bound the choices, and lists are kept often so as to guide another sweep."""

    def __init__(
        self,
        stages: Stages,
        order: list[int],
        live: "WeakSet[Sweep]",
        *,
        grain: int = 0,
        guide: "Sweep | None" = None,
    ) -> None:
        self.stages, self.order, self.work = stages, order, 0
        self._live, self._grain, self._guide = live, grain, guide
        units, starts, ends = ([0] * len(order) for _ in range(3))
        cursor = [0, 0, 1, TRAIL_UNIT, 0, 1, 0, 0, 1]
        self._route = Route(order, stages.above.copy(), stages.below.copy(), units, starts, ends, cursor)
        self._no_guide = self._route._replace(ends=ends.copy())
        self._states = States(*([0] * 256 for _ in range(4)))
        live.add(self)

    @property
    def position(self) -> int:
        return int(self._route.cursor[POSITION])

    @property
    def size(self) -> int:
        return int(self._route.cursor[END] - self._route.cursor[START])

    @property
    def finished(self) -> bool:
        return not self.size or self.position == len(self.order)

    def advance(self, target: int, stop: int | None = None) -> int:
        """Do a slice of work, up to the position ``stop`` at most, and return how much."""
        runner = self._runner()
        self._reserve()
        stages, guide = self.stages, self._guide
        stride = 16 if self._grain else _LONGEST_STRIDE
        goal = Goal(stages.core.room, stages.need(target), stages.limit(target), self._grain, stride)
        if not goal.limit:
            self._route.cursor[END] = self._route.cursor[START]
            return 1
        budget = min(_MOST_SLICE, _LEAST_SLICE + self.work // 4)
        guiding = (guide._route, guide._states) if guide else (self._no_guide, self._states)
        stop = len(self.order) if stop is None else stop
        work = int(runner.advance(stages.moves, self._route, self._states, *guiding, goal, stop, budget))
        self.work += work
        if stages.fits_word:
            machine.spend(work)
        return work

    def best(self) -> tuple[int, int] | None:
        """The most valuable state that fits: its index, and the value with the base's."""
        start, end = self._span()
        state = bisect_right(self._states.weight, self.stages.core.room, start, end) - 1
        return None if state < start else (state, self.stages.core.value + int(self._states.value[state]))

    def pair(self, other: "Sweep") -> tuple[int, int, int] | None:
        """The best two states that fit together, of this sweep and one over other stages, and their value."""
        other._runner()
        core = self.stages.core
        mine, theirs = self._runner().pair(
            self._states, *self._span(), other._states, *other._span(), core.room
        )
        if mine < 0:
            return None
        return mine, theirs, core.value + int(self._states.value[mine] + other._states.value[theirs])

    def taken(self, state: int) -> list[tuple[int, int]]:
        """The groups that a state has moved, and their options."""
        taken = []
        trail = int(self._states.trail[state])
        for position in reversed(range(self.position)):
            if unit := int(self._route.units[position]):
                _, groups, moves = self.stages.stages[self.order[position]]
                digit, trail = divmod(trail, unit)
                if digit and len(moves) > 1:
                    taken.append((groups[0], moves[digit - 1][4]))
                elif digit:
                    taken += [(group, self.stages.core.moves[group][0][4]) for group in groups]
                if unit == TRAIL_UNIT:
                    trail = int(self._states.trail[trail])
        return taken

    def _span(self) -> tuple[int, int]:
        return int(self._route.cursor[START]), int(self._route.cursor[END])

    def _runner(self) -> Any:
        if not (self.stages.fits_word and machine.is_compiling()):
            return kernel
        if isinstance(self._states.weight, list):
            self.stages.moves = machine.as_arrays(self.stages.moves)
            self._route, self._no_guide = machine.as_arrays(self._route), machine.as_arrays(self._no_guide)
            self._states = machine.as_arrays(self._states)
            if self._guide:
                self._guide._runner()
        return machine.compiled()

    def _state_bytes(self) -> int:
        # Past 64 bits, a cell points to an integer object of its own.
        return 32 if self.stages.fits_word else 4 * (48 + self.stages.bits // 7)

    def _reserve(self) -> None:
        needed, held = int(kernel.space_needed(self._route.cursor)), len(self._states.weight)
        if needed <= held:
            return
        others = sum(
            len(sweep._states.weight) * sweep._state_bytes() for sweep in self._live if sweep is not self
        )
        # A quarter more is held while one column is copied.
        size = min(3 * needed, (limits.MAX_SEARCH_BYTES - others) // self._state_bytes() * 4 // 5)
        if size < needed:
            raise OutOfSpace
        used = int(self._route.cursor[WRITTEN])
        for name in States._fields:
            column = machine.extended(getattr(self._states, name), used, size)
            self._states = self._states._replace(**{name: column})

"""What the strategies of one search share."""

from dataclasses import dataclass, field
from weakref import WeakSet

from kpreduce.pareto.core import Core
from kpreduce.pareto.sweep import Sweep


@dataclass
class Incumbent:
    """The best choice so far, a bound on every choice, and the sweeps that hold memory."""

    choice: list[int]
    value: int
    bound: int
    target: int | None
    live: WeakSet[Sweep] = field(default_factory=WeakSet)

    @property
    def wanted(self) -> int:
        """The least value still of interest."""
        return self.value + 1 if self.target is None else max(self.value + 1, self.target)

    @property
    def reached_target(self) -> bool:
        return self.target is not None and self.value >= self.target

    def fill(self, root: Core) -> None:
        """Start from the linear relaxation: its bound, and its base with the cheapest moves that still fit."""
        room, value, taken = root.room, root.value, {}
        fitting = [
            (group, move) for group, moves in root.moves.items() for move in moves if 0 < move[0] <= room
        ]
        bits = 2 * room.bit_length()
        fitting.sort(key=lambda entry: (entry[1][3] << bits) // entry[1][0])
        for group, (weight, gain, _, _, option) in fitting:
            if weight <= room and group not in taken:
                room, value, taken[group] = room - weight, value + gain, option
        self.choice, self.value = root.choice(list(taken.items())), value
        self.bound = root.value + root.gap(root.value) // root.prices.per_value

    def offer(self, sweep: Sweep) -> None:
        if (found := sweep.best()) and found[1] > self.value:
            self.choice, self.value = sweep.stages.core.choice(sweep.taken(found[0])), found[1]

    def offer_pair(self, left: Sweep, right: Sweep) -> None:
        if (found := left.pair(right)) and found[2] > self.value:
            taken = left.taken(found[0]) + right.taken(found[1])
            self.choice, self.value = left.stages.core.choice(taken), found[2]

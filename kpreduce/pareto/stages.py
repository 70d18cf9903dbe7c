"""A core's open groups as the kernel's stages: equal groups bundled, and losses scaled to a fixed size."""

from itertools import accumulate
from math import gcd
from typing import NamedTuple

from kpreduce.pareto.core import Core, Move
from kpreduce.pareto.kernel import GAINING, SHEDDING, Moves

# Sums of three losses, or of two weights or values, stay inside an int64.
_WORD_BITS = 60


class Stage(NamedTuple):
    """Groups that all make the same move or none. ``moves`` are those of one group, by rising loss."""

    kind: int
    groups: list[int]
    moves: list[Move]


class Stages:
    """The stages of a core for targets from ``floor`` up. Stages of a kind are consecutive."""

    def __init__(self, core: Core, floor: int) -> None:
        self.core = core
        kinds: dict[object, list[int]] = {}
        for group, moves in core.moves.items():
            kinds.setdefault(moves[0][:3] if len(moves) == 1 else group, []).append(group)
        self.kinds = list(kinds.values())
        self._gap = max(0, core.gap(floor)) + 1
        self.stages: list[Stage] = []
        for kind, groups in enumerate(self.kinds):
            moves = core.moves[groups[0]]
            if len(groups) == 1:
                ranked = moves if len(moves) == 1 else sorted(moves, key=lambda move: move[3])
                self.stages.append(Stage(kind, groups, ranked))
                continue
            # Bundles of 1, 2, 4, ... groups and the rest make up every number of them.
            for power in range(len(groups).bit_length()):
                bundle = groups[2**power - 1 : 2 ** (power + 1) - 1]
                if len(bundle) * moves[0][3] < self._gap:
                    self.stages.append(Stage(kind, bundle, moves))

        flat = [(len(groups), move) for _, groups, moves in self.stages for move in moves]
        weights = [0, 0] + [size * move[0] for size, move in flat]
        values = [0, 0] + [size * move[1] for size, move in flat]
        self._unit = gcd(*values) or 1
        span = sum(map(abs, weights + values)) + abs(core.room) + abs(floor - core.value)
        self.bits = span.bit_length()
        self.fits_word = self.bits <= _WORD_BITS
        self._scale = scale = 2 ** (_WORD_BITS if self.fits_word else self.bits + _WORD_BITS)
        losses = [0, 0] + [size * move[3] * scale // self._gap for size, move in flat]
        amounts = [value if value > 0 else -weight for weight, value in zip(weights, values, strict=True)]
        rates = [amount and loss // amount for loss, amount in zip(losses, amounts, strict=True)]
        first = list(accumulate([len(stage.moves) for stage in self.stages], initial=2))
        self.moves = Moves(first, weights, values, losses, amounts, rates)

        self.above, self.below = [0] * len(rates), [0] * len(rates)
        ranked_moves = sorted(range(2, len(rates)), key=rates.__getitem__)
        for end in SHEDDING, GAINING:
            ladder = [move for move in ranked_moves if (values[move] > 0) == (end == GAINING)]
            for lower, upper in zip([end, *ladder], [*ladder, end], strict=True):
                self.above[lower], self.below[upper] = upper, lower

    def need(self, target: int) -> int:
        """The value to gain over the base, rounded up to what the moves can add up to."""
        return -((self.core.value - target) // self._unit) * self._unit

    def limit(self, target: int) -> int:
        """Scaled losses stay below this in every choice that reaches the target."""
        gap = self.core.gap(self.core.value + self.need(target))
        return gap * self._scale // self._gap + 1 if gap >= 0 else 0

    def by_slope(self) -> list[int]:
        """The stages, from those that trade value for weight nearest to its price."""
        slopes = [
            min([(move[3] << 2 * self.bits) // abs(move[0]) for move in self.core.moves[groups[0]]])
            for groups in self.kinds
        ]
        # Among equals, adding and removing take turns, which keeps the states near the capacity.
        turns, seen = [], [0, 0]
        for groups in self.kinds:
            adds = self.core.moves[groups[0]][0][0] > 0
            seen[adds] += 1
            turns.append(seen[adds])
        return self._ordered(list(zip(slopes, turns, strict=True)))

    def by_weight(self) -> list[int]:
        """The stages, from the heaviest move down."""
        return self._ordered([(-size, 0) for size in self.sizes()])

    def sizes(self) -> list[int]:
        """The largest change of weight in a group of each kind."""
        return [max([abs(move[0]) for move in self.core.moves[groups[0]]]) for groups in self.kinds]

    def _ordered(self, keys: list[tuple[int, int]]) -> list[int]:
        stage_keys = [keys[stage.kind] for stage in self.stages]
        return sorted(range(len(stage_keys)), key=stage_keys.__getitem__)

    def blocks(self, parts: list[list[int]], target: int) -> list[list[int]]:
        """For a replay, the groups still open at a target in each part of an order. A kind goes with its first part."""
        unlisted = set(self.core.narrowed(target).moves)
        blocks = []
        for part in parts:
            kinds = dict.fromkeys([self.stages[stage].kind for stage in part])
            blocks.append([group for kind in kinds for group in self.kinds[kind] if group in unlisted])
            unlisted.difference_update(blocks[-1])
        return blocks

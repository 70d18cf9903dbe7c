"""The groups still open, seen from the best choice under a Lagrangian relaxation.

Prices turn each option into a score: its value, less its weight and its count, each at its price. The *base*
takes the top score in every group, and any other option is a *move* that loses some score. A choice that
reaches a target loses no more than the `gap` in all, so a move that loses more is never made.

An option is *counted* unless it is the lightest of its group. In a 0-1 knapsack the count is the number of items.
"""

from dataclasses import dataclass, replace
from math import gcd
from typing import NamedTuple

from kpreduce.pareto.model import MultipleChoice

# The change in weight, value and count, then the loss and the option's index.
Move = tuple[int, int, int, int, int]


class Prices(NamedTuple):
    """A positive ``per_count`` enforces a count of at most ``quota``, and a negative one of at least."""

    per_weight: int
    per_value: int
    per_count: int = 0
    quota: int = 0


@dataclass(frozen=True)
class Core:
    """The base, with its totals and unused ``room``, and the moves of each open group.

    No option dominates another, so a move changes weight and value in the same direction.
    """

    prices: Prices
    base: list[int]
    room: int
    value: int
    count: int
    moves: dict[int, list[Move]]

    @classmethod
    def lightest(cls, problem: MultipleChoice) -> "Core":
        """Start from the lightest choice, without the options that are dominated or can never fit."""
        room = problem.capacity - sum(map(min, problem.weights))
        base, total, moves = [], 0, {}
        for group, (weights, values) in enumerate(zip(problem.weights, problem.values, strict=True)):
            ranked = iter(sorted(zip(weights, values, range(len(weights)), strict=True)))
            least, start, first = next(ranked)
            last, top = least, start
            heavier: list[Move] = []
            for weight, value, option in ranked:
                if value <= top:
                    continue
                if weight == least:
                    start, top, first = value, value, option
                elif weight - least <= room:
                    if weight == last:
                        heavier.pop()
                    last, top = weight, value
                    heavier.append((weight - least, value - start, 1, weight - least, option))
            base.append(first)
            total += start
            if heavier:
                moves[group] = heavier
        return cls(Prices(1, 0), base, room, total, 0, moves)

    def priced(self, prices: Prices) -> "Core":
        """The same options under other prices. Among equal scores, the base takes what still fits."""
        per_weight, per_value, per_count, _ = prices
        base, room, total, number = self.base.copy(), self.room, self.value, self.count
        moves: dict[int, list[Move]] = {}
        ties = []

        def shift(group: int, move: Move) -> None:
            nonlocal room, total, number
            weight, value, count, loss, option = move
            room, total, number = room - weight, total + value, number + count
            others = [(-weight, -value, -count, -loss, base[group])]
            for other in moves[group]:
                if other is not move:
                    others.append(
                        (other[0] - weight, other[1] - value, other[2] - count, other[3] - loss, other[4])
                    )
            base[group], moves[group] = option, others

        for group, old in self.moves.items():
            moves[group] = new = []
            best: Move = (0, 0, 0, 0, 0)
            for weight, value, count, _, option in old:
                loss = per_weight * weight - per_value * value + per_count * count
                new.append(move := (weight, value, count, loss, option))
                if loss <= 0:
                    if not loss:
                        ties.append(group)
                    if loss < best[3] or (loss == best[3] and weight < best[0]):
                        best = move
            if best[0]:
                shift(group, best)
        for group in dict.fromkeys(ties):
            if fitting := [move for move in moves[group] if not move[3] and 0 < move[0] <= room]:
                shift(group, max(fitting))
        return Core(prices, base, room, total, number, moves)

    def gap(self, target: int) -> int:
        """The most that a choice can lose and still reach the target; negative if none can."""
        per_weight, per_value, per_count, quota = self.prices
        return per_weight * self.room + per_count * (quota - self.count) - per_value * (target - self.value)

    def narrowed(self, target: int) -> "Core":
        """Keep the moves that the gap allows, and drop the room that their common divisor cannot fill."""
        gap = self.gap(target)
        moves = {}
        for group, old in self.moves.items():
            for move in old:
                if move[3] <= gap:
                    moves[group] = old if len(old) == 1 else [move for move in old if move[3] <= gap]
                    break
        unit = gcd(*[move[0] for group in moves.values() for move in group])
        core = replace(self, room=self.room - self.room % (unit or 1), moves=moves)
        return core if core.room == self.room else core.narrowed(target)

    def bound(self) -> int | None:
        """No choice within these moves is worth more. None if there is no such choice."""
        gap = self.gap(self.value)
        unit = gcd(*[move[1] for group in self.moves.values() for move in group])
        if not unit or not self.prices.per_value:
            # Value has no price only where the prices show that nothing fits.
            return self.value if self.room >= 0 and gap >= 0 else None
        return self.value + gap // (self.prices.per_value * unit) * unit

    def discerns(self) -> bool:
        """Whether the count has a price, and under it most moves lose something."""
        lossless = sum([not moves[0][3] for moves in self.moves.values()])
        return bool(self.prices.per_count) and lossless <= 2 + len(self.moves) // 2

    def choice(self, taken: list[tuple[int, int]]) -> list[int]:
        """The base, with these options taken in these groups."""
        choice = self.base.copy()
        for group, option in taken:
            choice[group] = option
        return choice

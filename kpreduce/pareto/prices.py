"""The prices that give the least Lagrangian bound, found exactly."""

from bisect import bisect_left
from math import gcd

from kpreduce.limits import Deadline
from kpreduce.pareto.core import Core, Prices


def relax(lightest: Core, deadline: Deadline) -> Core:
    """The linear relaxation of a core whose base is its lightest choice."""
    return lightest.priced(_Dual(lightest, 0, 0).solve(deadline))


def split(core: Core, deadline: Deadline) -> list[Core]:
    """The relaxations of the choices that count no more than the base does, and of those that count more."""
    lightest = core.priced(Prices(1, 0))
    return [
        core.priced(_Dual(lightest, core.count, 1).solve(deadline)),
        core.priced(_Dual(lightest, core.count + 1, -1).solve(deadline)),
    ]


class _Dual:
    """The bound as a function of the price of weight, with the count at most (``side`` 1) or at least (-1) a quota.

    It is convex, and each choice gives a line below it. Cutting a falling line with a rising one, and replacing
    one of them by the best choice at the cut, ends at the minimum.
    """

    def __init__(self, lightest: Core, quota: int, side: int) -> None:
        self._room, self._quota, self._side = lightest.room, quota, side
        self._spare = quota - lightest.count
        groups = lightest.moves.values()
        self._pairs = [group[0] for group in groups if len(group) == 1 and group[0][2]]
        self._many = [group for group in groups if len(group) > 1 and group[0][2]]
        self._counted = [group for group in groups if not group[0][2]]
        heaviest = list(map(max, groups))
        self._radix = 1 + sum([move[0] for move in heaviest])
        self._steepest = 1 + sum([move[1] for move in heaviest])

    def solve(self, deadline: Deadline) -> Prices:
        if self._side > 0 > self._spare or (self._side < 0 and self._spare > len(self._pairs + self._many)):
            return Prices(0, 0, self._side, self._quota)
        # At this price, a unit of weight outweighs any value.
        light_weight, light_value, prices = self._best(self._steepest, 1)
        if light_weight > self._room:
            return self._best(1, 0)[2]
        heavy_weight, heavy_value, prices = self._best(0, 1)
        while heavy_weight > self._room:
            deadline.check()
            rise, run = heavy_value - light_value, heavy_weight - light_weight
            unit = gcd(rise, run)
            weight, value, prices = self._best(rise // unit, run // unit)
            if run * (value - light_value) <= rise * (weight - light_weight):
                break
            if weight > self._room:
                heavy_weight, heavy_value = weight, value
            else:
                light_weight, light_value = weight, value
        return prices

    def _best(self, per_weight: int, per_value: int) -> tuple[int, int, Prices]:
        """The weight and value of the top-scoring choice within the quota, and prices under which it is the base."""
        # One integer, score * radix - weight, both ranks a move and carries its weight through a sum.
        up, down = per_value * self._radix, per_weight * self._radix + 1
        keys = [up * move[1] - down * move[0] for move in self._pairs]
        keys += [max([up * move[1] - down * move[0] for move in group]) for group in self._many]
        total = sum([max(0, *[up * move[1] - down * move[0] for move in group]) for group in self._counted])
        per_count = 0
        if self._side:
            keys.sort()
            gaining = len(keys) - bisect_left(keys, 0)
            taken = min(gaining, self._spare) if self._side > 0 else max(gaining, self._spare)
            if taken != gaining:
                per_count = -(-keys[-taken - (self._side > 0)] // self._radix)
            total += sum(keys[len(keys) - taken :])
        else:
            total += sum([key for key in keys if key > 0])
        loss, weight = divmod(-total, self._radix)
        value = (per_weight * weight - loss) // (per_value or 1)
        return weight, value, Prices(per_weight, per_value, per_count, self._quota)

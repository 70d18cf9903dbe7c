"""The engine's root reductions, for other solvers."""

from dataclasses import dataclass

from kpreduce.limits import Deadline, paused_collector
from kpreduce.pareto.core import Core
from kpreduce.pareto.model import MultipleChoice
from kpreduce.pareto.prices import relax, split


@dataclass(frozen=True)
class Presolved:
    """If some fitting choice reaches the target, one does within ``options`` and ``rows``.

    ``options`` has the indices left in each group, and is None if bounds alone refute the target.
    A row has coefficients shaped like the weights, and a limit on their sum.
    """

    options: list[list[int]] | None
    rows: list[tuple[list[list[int]], int]]


def presolve(problem: MultipleChoice, target: int) -> Presolved:
    """Drop the options that dominance or a bound rules out, and bound the count where only one side is open."""
    with paused_collector():
        lightest = Core.lightest(problem)
        if lightest.room < 0:
            return Presolved(None, [])
        root = relax(lightest, Deadline()).narrowed(target)
        sides = [side.narrowed(target) for side in split(root, Deadline())]
        open_sides = [side for side in sides if (bound := side.bound()) is not None and bound >= target]
        if not open_sides or root.gap(target) < 0:
            return Presolved(None, [])
        options: list[set[int]] = [set() for _ in problem.weights]
        for side in open_sides:
            for group, option in enumerate(side.base):
                options[group].add(option)
            for group, moves in side.moves.items():
                options[group].update([move[4] for move in moves])
        rows = []
        if len(open_sides) == 1 and open_sides[0].moves:
            sign = 1 if open_sides[0] is sides[0] else -1
            counted = [
                [sign * (option != uncounted) for option in range(len(weights))]
                for weights, uncounted in zip(problem.weights, lightest.base, strict=True)
            ]
            rows.append((counted, sign * open_sides[0].prices.quota))
        return Presolved([sorted(group) for group in options], rows)

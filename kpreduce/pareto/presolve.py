"""The engine's root reductions, for other solvers."""

from dataclasses import dataclass

from kpreduce.pareto.model import MultipleChoice


@dataclass(frozen=True)
class Presolved:
    """If some fitting choice reaches the target, one does within ``options`` and ``rows``.

    ``options`` is None if none does. A row has coefficients shaped like the weights, and a limit on their sum.
    """

    options: list[list[int]] | None
    rows: list[tuple[list[list[int]], int]]


def presolve(problem: MultipleChoice, target: int) -> Presolved:
    if sum(map(min, problem.weights)) > problem.capacity or sum(map(max, problem.values)) < target:
        return Presolved(None, [])
    return Presolved([list(range(len(group))) for group in problem.weights], [])

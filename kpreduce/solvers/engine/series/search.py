"""The bound for series families: each node is a multiple-choice knapsack, solved by the integer engine."""

from collections.abc import Mapping, Sequence

from kpreduce.encoding.rounding import exact_ranking
from kpreduce.encoding.series import GainRow, SeriesCycle
from kpreduce.errors import LimitReached
from kpreduce.pareto.model import MultipleChoice, Outcome
from kpreduce.pareto.search import maximise
from kpreduce.solvers.engine.tree import CaseTree, Node, Split
from kpreduce.solvers.goal import Attempt


class TooCoarse(Exception):
    """The rounded rows admit a member that finer ones would not."""


def _table(groups: Sequence[Sequence[int]], entries: Mapping[int, int], sign: int = 1) -> list[list[int]]:
    return [[sign * entries.get(option, 0) for option in group] for group in groups]


class SeriesBound:
    def __init__(self, tree: CaseTree, cycle: SeriesCycle, gain: GainRow) -> None:
        self._tree = tree
        self._goal = tree.goal
        self._cycle = cycle
        self._gain = gain
        # With no side constraints, the engine can minimise the cost itself.
        self._direct = self._goal.minimise and not self._goal.options.constraints
        self._ranking = exact_ranking(self._goal.costs) if self._direct else None

    def examine(self, node: Node) -> Split | None:
        groups = self._gain.groups
        if node.depth:
            groups = [[option for option in group if self._tree.allows(node, option)] for group in groups]
        multipliers, preference = self._multipliers(node, groups)
        played = self._cheapest(node, groups) if self._direct else self._any_within(node, groups, multipliers)
        if played is None:
            return None
        choice = self._tree.completed(node, played)
        if culprits := self._tree.overdrawn(node, choice):
            if self._direct:
                return None  # Even the cheapest choice is over the budget.
            return Split("skip", min(culprits, key=lambda option: preference.get(option, 0.0)))
        return self._settle(node, choice, played)

    def _settle(self, node: Node, choice: list[int], played: list[int]) -> Split | None:
        goal = self._goal
        if goal.attempt(choice, played) is Attempt.FALLS_SHORT:
            raise TooCoarse
        if goal.reached:
            return None
        if not goal.minimise:
            # No rounding can separate a member whose logarithms cancel to exactly α.
            if goal.alpha.below(goal.information(choice)):
                raise TooCoarse
        elif self._ranking is not None:
            return None
        return self._tree.split_on_cost(node, choice)

    def _multipliers(self, node: Node, groups: list[list[int]]) -> tuple[list[int], dict[int, float]]:
        if not self._goal.options.constraints:
            return [1], {}
        from kpreduce.solvers.engine.series.surrogate import surrogate_multipliers

        return surrogate_multipliers(
            groups, self._gain.row.coefficients, node.excess, self._tree.slacks(node)
        )

    def _any_within(self, node: Node, groups: list[list[int]], multipliers: list[int]) -> list[int] | None:
        """Options that reach the gain within one weighted sum of the rows; None closes the node."""
        weights: dict[int, int] = {}
        for multiplier, excess in zip(multipliers, node.excess, strict=True):
            for option, amount in excess.items():
                weights[option] = weights.get(option, 0) + multiplier * amount
        capacity = sum(m * slack for m, slack in zip(multipliers, self._tree.slacks(node), strict=True))
        target = -self._gain.row.limit
        problem = MultipleChoice(
            _table(groups, weights), _table(groups, self._gain.row.coefficients, -1), capacity
        )
        outcome = maximise(problem, self._goal.deadline, target=target)
        played = _played(groups, outcome)
        if outcome.value is not None and outcome.value >= target:
            return played
        if outcome.stopped is None:
            self._tree.record(["knapsack", multipliers, outcome.argument], len(groups))
            return None
        if not node.depth and outcome.bound is not None:
            self._goal.lead = self._tree.completed(node, played or [])
            surplus = self._gain.row.unit * max(1, outcome.bound + 1 - target)
            self._goal.gain_ceiling = self._cycle.gain_ceiling(self._goal.beta, surplus)
        raise LimitReached(outcome.stopped)

    def _cheapest(self, node: Node, groups: list[list[int]]) -> list[int] | None:
        """The options that reach the gain at the least cost, rounded unless there is an exact ranking."""
        costs = node.excess[0] if self._ranking is None else self._ranking
        row = self._gain.row
        outcome = maximise(
            MultipleChoice(_table(groups, row.coefficients), _table(groups, costs, -1), row.limit),
            self._goal.deadline,
        )
        played = _played(groups, outcome)
        if outcome.stopped:
            self._goal.lead = self._tree.completed(node, played or [])
            raise LimitReached(outcome.stopped)
        return played


def _played(groups: list[list[int]], outcome: Outcome) -> list[int] | None:
    if outcome.choice is None:
        return None
    return [group[index] for group, index in zip(groups, outcome.choice, strict=True)]

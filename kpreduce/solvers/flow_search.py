"""The bound for any family: potentials, from the occupation-measure LP or from exact policy iteration."""

from typing import TYPE_CHECKING

from flint import fmpq

from kpreduce.solvers.tree import Node, Split, Tree

if TYPE_CHECKING:
    from kpreduce.solvers.guided import GuidedSearch

# Up to this many alternatives, the whole search takes less time than importing an LP solver.
SMALL_FAMILY = 8


class FlowSearch:
    def __init__(self, tree: Tree) -> None:
        self._tree, self._goal = tree, tree.goal
        self._guide: GuidedSearch | None = None
        if len(self._goal.options.divergences) > SMALL_FAMILY:
            from kpreduce.solvers import guided

            self._guide = guided.GuidedSearch(tree, self._examine_exactly)
        self.examine = self._guide.examine if self._guide else self._examine_exactly

    @property
    def incumbent(self) -> list[int]:
        return self._tree.completed(self._tree.root, []) if self._guide is None else self._guide.incumbent

    @property
    def ceiling(self) -> fmpq | None:
        return None if self._guide is None else self._guide.ceiling

    def _examine_exactly(self, node: Node) -> Split | None:
        """Offer every affordable option at once. Either even that falls short, or its optimal play is a lead."""
        tree, goal = self._tree, self._goal
        unaffordable = tree.unaffordable(node)
        # A pair must keep an option for the MDP to stay communicating.
        offered = {
            pair: [option for option in domain if option not in unaffordable] or domain
            for pair, domain in node.domains.items()
        }
        play = goal.options.solve(offered, goal.deadline)
        if play.gain <= goal.beta:
            tree.record(["close", play.potential, 1, [0] * len(tree.rows)], len(play.potential))
            return None
        choice = tree.completed(node, play.occupation)
        if culprits := tree.overdrawn(node, choice):
            return Split("take", max(culprits, key=lambda option: play.occupation.get(option, 0)))
        goal.attempt(choice)
        return None if goal.reached else tree.split_on_cost(node, choice)

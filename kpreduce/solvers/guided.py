"""How the occupation-measure LP steers the search: what to tighten, what to try and where to branch."""

from collections.abc import Callable

import numpy as np

from kpreduce.solvers.goal import Verdict
from kpreduce.solvers.linear_programme import Floats
from kpreduce.solvers.occupation import RARITY_UNIT, OccupationBound, Region, Relaxed
from kpreduce.solvers.tree import Node, Split, Tree

_PLAYED = 1e-9
# A node bounds the visits of this many options at a time, for as long as its gain bound falls by this share.
_BATCH = 8
_PROGRESS = 0.02


class GuidedSearch:
    def __init__(self, tree: Tree, examine_exactly: Callable[[Node], Split | None]) -> None:
        self._tree, self._goal = tree, tree.goal
        self._bound = OccupationBound(tree)
        self._examine_exactly = examine_exactly

    def examine(self, node: Node) -> Split | None:
        tree, goal = self._tree, self._goal
        region = self._bound.region(node)
        relaxed = self._tightened(region, node)
        if relaxed is None:
            return self._examine_exactly(node)
        if relaxed.closed:
            return None
        node.rarity = region.rarity
        occupation = relaxed.occupation
        support = np.flatnonzero(occupation > _PLAYED)
        # Where a pair plays two options, the later one, which is played more, is taken.
        choice = tree.completed(node, support[np.argsort(occupation[support])].tolist())
        culprits = tree.overdrawn(node, choice)
        if not culprits and goal.attempt(choice) is not Verdict.FALLS_SHORT:
            return None if goal.reached else tree.split_on_cost(node, choice)
        unpaid = _unpaid(region, occupation)
        if unpaid.any():
            return Split("take", int(unpaid.argmax()))
        return Split("take", culprits[0]) if culprits else self._examine_exactly(node)

    def _tightened(self, region: Region, node: Node) -> Relaxed | None:
        relaxed = self._bound.relax(region)
        untried = np.ones(len(region.rarity), bool)
        while relaxed is not None and not relaxed.closed:
            if not node.depth:
                self._goal.gain_ceiling = relaxed.ceiling
            unpaid = _unpaid(region, relaxed.occupation) * untried
            batch = [option for option in np.argsort(-unpaid)[:_BATCH].tolist() if unpaid[option]]
            if not batch:
                break
            untried[batch] = False
            for option in batch:
                if (result := self._bound.relax(region, visits_of=option)) and result.closed:
                    return result
            before, relaxed = relaxed.value, self._bound.relax(region)
            if relaxed is not None and relaxed.value > (1 - _PROGRESS) * before:
                break
        return relaxed


def _unpaid(region: Region, occupation: Floats) -> Floats:
    """How much the LP profits from each option: its visits, times the part of its cost that goes unpaid."""
    visits = occupation * (occupation > _PLAYED)
    paid = visits * region.rarity / RARITY_UNIT
    return np.asarray(visits * region.shares.sum(axis=0) * np.maximum(1 - paid, 1e-3))

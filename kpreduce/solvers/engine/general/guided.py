"""How the occupation-measure LP steers the search: what to tighten, what to try and where to branch."""

from collections.abc import Callable

import numpy as np

from kpreduce.solvers.engine.general.fixed_point import FixedPointLaws
from kpreduce.solvers.engine.general.occupation import OccupationBound, Relaxed
from kpreduce.solvers.engine.general.occupation_lp import OccupationProgramme
from kpreduce.solvers.engine.general.region import Entries, Region
from kpreduce.solvers.engine.tree import CaseTree, Node, Split
from kpreduce.solvers.goal import Attempt
from kpreduce.solvers.linear_programme import Floats

# Below this, a value of the LP is taken for 0.
_NOISE = 1e-9
# A node bounds the visits of this many options at a time, for as long as its gain bound falls by this share.
_BATCH = 8
_PROGRESS = 0.02


class GuidedSearch:
    def __init__(self, tree: CaseTree, examine_exactly: Callable[[Node], Split | None]) -> None:
        self._tree = tree
        self._goal = goal = tree.goal
        laws = FixedPointLaws(goal.options, goal.beta)
        self._entries = Entries(tree)
        self._programme = OccupationProgramme(goal, laws, self._entries)
        self._bound = OccupationBound(tree, laws, self._entries)
        self._pair_of = np.array(goal.options.pair_of)
        self._examine_exactly = examine_exactly

    def examine(self, node: Node) -> Split | None:
        tree = self._tree
        goal = self._goal
        region = self._entries.region(node)
        for pair in self._entries.linked_pairs:
            if not any(region.viable[option] for option in node.domains[pair]):
                return Split("take", node.domains[pair][0])
        relaxed = self._tightened(region)
        if relaxed is None:
            return self._examine_exactly(node)
        if relaxed.closed:
            return None
        node.rarity = region.rarity
        optimum = relaxed.optimum
        # Of two options at one pair the later is kept: the one played more or, failing that, taken more.
        support = np.flatnonzero(region.viable & (optimum.played + optimum.taken > _NOISE))
        order = np.lexsort((optimum.taken[support], optimum.played[support]))
        choice = tree.completed(node, support[order].tolist())
        culprits = tree.overdrawn(node, choice)
        if not culprits and goal.attempt(choice) is not Attempt.FALLS_SHORT:
            return None if goal.reached else tree.split_on_cost(node, choice)
        fractionality = optimum.taken * (1 - optimum.taken) - _NOISE
        for urgency in self._benefits(relaxed), fractionality:
            if len(region.straining) and urgency[region.straining].max() > 0:
                return Split("take", int(region.straining[urgency[region.straining].argmax()]))
        return Split("take", culprits[0]) if culprits else self._examine_exactly(node)

    def _relax(self, region: Region, visits_of: int | None = None) -> Relaxed | None:
        return self._bound.confirm(region, self._programme.maximise(region, visits_of))

    def _tightened(self, region: Region) -> Relaxed | None:
        relaxed = self._relax(region)
        untried = np.zeros(len(region.rarity), bool)
        untried[region.straining] = True
        while relaxed is not None and not relaxed.closed:
            if not region.node.depth:
                self._goal.gain_ceiling = relaxed.ceiling
            benefits = self._benefits(relaxed) * untried
            batch = [option for option in np.argsort(-benefits)[:_BATCH].tolist() if benefits[option]]
            if not batch:
                break
            untried[batch] = False
            for option in batch:
                if (result := self._relax(region, option)) and result.closed:
                    return result
            hoped_for = (1 - _PROGRESS) * relaxed.optimum.surplus
            relaxed = self._relax(region)
            if relaxed is not None and relaxed.optimum.surplus > hoped_for:
                break
        return relaxed

    def _benefits(self, relaxed: Relaxed) -> Floats:
        """What the LP would lose, at its present prices, by playing each option's reference law instead."""
        played = relaxed.optimum.played
        improvements = relaxed.uncharged - relaxed.uncharged[self._pair_of]
        benefits: Floats = played * (played > _NOISE) * np.maximum(improvements, 1)
        return benefits

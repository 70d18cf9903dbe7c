"""How the occupation-measure LP steers the search: what to tighten, what to try and where to branch."""

import os
from collections.abc import Callable

import numpy as np
from flint import fmpq

from kpreduce.solvers.goal import Verdict
from kpreduce.solvers.occupation import RARITY_UNIT, OccupationBound, Region, Relaxed
from kpreduce.solvers.tree import Node, Split, Tree

_PLAYED = 1e-9
A, B, C, D = (float(x) for x in os.environ.get("KP", "0.1,4,30,0").split(","))
STATS = {"lp": 0, "nodes": 0}


class GuidedSearch:
    def __init__(self, tree: Tree, examine_exactly: Callable[[Node], Split | None]) -> None:
        self._tree, self._goal = tree, tree.goal
        self._bound = OccupationBound(tree)
        self._examine_exactly = examine_exactly
        self.incumbent = tree.completed(tree.root, [])
        self.ceiling: fmpq | None = None

    def examine(self, node: Node) -> Split | None:
        tree, goal = self._tree, self._goal
        STATS["nodes"] += 1
        region = self._bound.region(node, node.notes)
        relaxed = self._tightened(region, node)
        node.notes = region.rarity
        if relaxed is None:
            return self._examine_exactly(node)
        if relaxed.closed:
            return None
        if not node.depth:
            self.ceiling = relaxed.ceiling
        occupation = relaxed.occupation
        support = np.flatnonzero(occupation > _PLAYED)
        choice = tree.completed(node, support[np.argsort(occupation[support])].tolist())
        culprits = tree.overdrawn(node, choice)
        if not culprits and goal.attempt(choice) is not Verdict.FALLS_SHORT:
            return None if goal.reached else tree.split_on_cost(node, choice)
        urgency = self._urgency(region, relaxed)
        if urgency.max() > 0:
            return Split("take", int(urgency.argmax()))
        return Split("take", culprits[0]) if culprits else self._examine_exactly(node)

    def _urgency(self, region: Region, relaxed: Relaxed) -> np.ndarray:
        y = relaxed.occupation
        z = y * region.rarity / RARITY_UNIT
        share = region.shares.sum(axis=0) * (y > _PLAYED)
        if D == 0:
            return share * y
        if D == 1:
            return share * np.maximum(1 - z, 1e-3)
        if D == 2:
            return share * y * np.maximum(1 - z, 1e-3)
        if D == 3:
            return share * z * np.maximum(1 - z, 1e-3)
        return (share > 0) * y

    def _tightened(self, region: Region, node: Node) -> Relaxed | None:
        relaxed = self._bound.relax(region)
        STATS["lp"] += 1
        tried = np.zeros(len(region.rarity), bool)
        for _ in range(int(C)):
            if relaxed is None or relaxed.closed:
                break
            urgency = self._urgency(region, relaxed) * ~tried
            targets = [o for o in np.argsort(-urgency)[: int(B)] if urgency[o] > 0]
            if not targets:
                break
            for option in targets:
                tried[option] = True
                STATS["lp"] += 1
                result = self._bound.relax(region, np.array([option]))
                if result is not None and result.closed:
                    return result
            before, relaxed = relaxed.value, self._bound.relax(region)
            STATS["lp"] += 1
            if relaxed is not None and relaxed.value > (1 - A) * before:
                break
        return relaxed

"""The engine's member search: the knapsack engine for series families, and bounds from potentials for the rest."""

from contextlib import suppress
from dataclasses import replace

from flint import fmpq

from kpreduce.encoding.query import Candidates
from kpreduce.encoding.rounding import FIRST_BITS, budget_row
from kpreduce.exact.logs import NOTHING, LogSum
from kpreduce.exact.numbers import ZERO
from kpreduce.solvers.engine.general.search import general_bound
from kpreduce.solvers.engine.series.search import SeriesBound, TooCoarse
from kpreduce.solvers.engine.tree import CaseTree
from kpreduce.solvers.goal import Goal
from kpreduce.solvers.member_search import Evidence, MemberSearch

_NARROW_ENOUGH = fmpq(4, 5)
_CLIMBED_ENOUGH = fmpq(1, 64)
_PROBE_BITS = 16


class EngineSearch(MemberSearch):
    """The only search that can prove that there is no member. It writes that proof down if asked to ``record``."""

    def __init__(self, candidates: Candidates, *, record: bool = False) -> None:
        super().__init__(candidates)
        self._record = record
        self._cycle = candidates.layout.cycle
        self.name = "branch-and-bound" if self._cycle is None else "dp"

    def pursue(self, goal: Goal) -> Evidence | None:
        # If the search is stopped with no better lead, the reference model at least bounds the gain.
        goal.lead = ()
        if goal.minimise and (self._cycle is None or goal.options.constraints):
            self._narrow(goal)
        refutation = self._search(goal)
        return refutation if self._record else None

    def _search(self, goal: Goal) -> Evidence:
        bits = FIRST_BITS
        while True:
            goal.deadline.check()
            budget = budget_row(goal.options, goal.costs, goal.alpha, bits, moving=goal.minimise)
            goal.deadline.check()
            tree = CaseTree(goal, budget, self._record)
            refutation: Evidence = {"budget": budget.evidence(), "steps": tree.steps}
            if goal.options.uncontracted:
                refutation["minor"] = True
            if self._cycle is None:
                examine = general_bound(tree)
            else:
                gain = self._cycle.gain_row(goal.beta, bits)
                refutation["laps"] = {"visits": list(self._cycle.visits.items()), **gain.row.evidence()}
                examine = SeriesBound(tree, self._cycle, gain).examine
            with suppress(TooCoarse):
                tree.search(examine)
                return refutation
            bits *= 4

    def _narrow(self, goal: Goal) -> None:
        """Bracket the least information. Left alone, a depth-first search would crawl down from a poor member.

        A small budget is refuted much faster than a large one is met, so the probes double from below first.
        """
        positive = (cost.enclosure(_PROBE_BITS)[1] for cost in goal.costs.values())
        cheapest = min((cost for cost in positive if cost > 0), default=ZERO)
        while True:
            _, ceiling = goal.alpha.enclosure(_PROBE_BITS)
            floor = goal.information_floor
            if goal.best is not None and floor >= _NARROW_ENOUGH * ceiling:
                return
            # There may be no member at all, which only a probe with the whole budget shows.
            whole = goal.best is None and (not cheapest or floor >= _CLIMBED_ENOUGH * ceiling)
            middle = min((floor + ceiling) / 2, max(2 * floor, 2 * cheapest))
            probe = replace(
                goal, alpha=goal.alpha if whole else LogSum(middle, {}), minimise=False, best=None
            )
            self._search(probe)
            if probe.best is not None:
                goal.best = probe.best
                goal.alpha = probe.best.information
            elif whole:
                goal.alpha = NOTHING
                return
            else:
                goal.information_floor = middle

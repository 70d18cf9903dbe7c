"""The search for a member with little information and a high gain, on which all four questions rest.

A named backend proposes first. The exact engine then settles whatever that leaves open, and is the only source
of a "no": the integer engine for series families, and branch and bound over potentials for the rest.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from flint import fmpq

from kpreduce.errors import InputError, LimitReached
from kpreduce.exact.logs import LogSum
from kpreduce.limits import Deadline, GracePeriod
from kpreduce.problems.family import Family
from kpreduce.problems.kinds import Backend
from kpreduce.solvers.flow_search import FlowSearch
from kpreduce.solvers.goal import Goal, Member
from kpreduce.solvers.lap_search import LapSearch, TooCoarse
from kpreduce.solvers.options import Options
from kpreduce.solvers.rounding import FIRST_BITS, budget_row
from kpreduce.solvers.series import find_laps
from kpreduce.solvers.tree import Tree


class NotSeries(InputError):
    """The dp backend was named for a family that it does not cover."""


@dataclass(frozen=True)
class Findings:
    """Unless ``stopped`` says why not, ``member`` is what was asked for, or there is none.

    ``gain_bounds`` are then what is known of the best gain among the members within the budget.
    """

    member: Member | None
    engine: str
    solver_status: str | None = None
    refutation: dict[str, Any] | None = None
    stopped: str | None = None
    gain_bounds: tuple[fmpq | None, fmpq | None] = (None, None)


class Hunter:
    """Searches the members that equal the reference model on ``frozen``, under one measure after another."""

    def __init__(
        self,
        family: Family,
        frozen: Collection[int],
        backend: Backend,
        deadline: Deadline,
        record: bool = False,
    ) -> None:
        self.options = Options(family, frozen)
        self._laps = find_laps(self.options, deadline)
        if backend is Backend.DP and self._laps is None:
            raise NotSeries(
                "the dp backend needs a family whose choices lie in series; use auto, cpsat or milp"
            )
        self._backend, self._deadline, self._record = backend, deadline, record
        self.engine = "branch-and-bound" if self._laps is None else "dp"

    def find(self, measure: Sequence[fmpq], alpha: fmpq, beta: fmpq, *, minimise: bool = False) -> Findings:
        goal = Goal(
            self.options, self.options.costs(measure), LogSum(alpha, {}), beta, self._deadline, minimise
        )
        status = None
        search: LapSearch | FlowSearch | None = None
        try:
            if self._backend in (Backend.CPSAT, Backend.MILP):
                from kpreduce.solvers.proposals import ask_solver

                status = ask_solver(self._backend, goal, self._laps)
                if goal.reached:
                    return Findings(goal.best, self._backend, status)
            bits = FIRST_BITS
            while True:
                tree = Tree(goal, budget_row(goal, bits), self._record)
                refutation: dict[str, Any] = {"budget": tree.budget.evidence(), "steps": tree.steps}
                if self._laps is None:
                    search = FlowSearch(tree)
                else:
                    gain = self._laps.gain_row(beta, bits)
                    refutation["laps"] = {"visits": list(self._laps.visits.items()), **gain.row.evidence()}
                    search = LapSearch(tree, self._laps, gain)
                with suppress(TooCoarse):
                    tree.search(search.examine)
                    return Findings(goal.best, self.engine, status, None if goal.best else refutation)
                bits *= 4
        except LimitReached as limit:
            bounds = self._gain_bounds(goal, search)
            if goal.reached:
                return Findings(goal.best, self.engine, status)
            return Findings(goal.best, self.engine, status, stopped=str(limit), gain_bounds=bounds)

    def _gain_bounds(self, goal: Goal, search: LapSearch | FlowSearch | None) -> tuple[fmpq | None, fmpq]:
        goal.deadline = GracePeriod()
        with suppress(LimitReached):
            goal.attempt([] if search is None else search.incumbent)
        ceiling = max(self.options.means)
        if search is not None and search.ceiling is not None:
            ceiling = min(ceiling, search.ceiling)
        return None if goal.runner_up is None else goal.runner_up.play.gain, ceiling

"""Each of the four questions as one query: is there a member with information below α and gain above β?"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from flint import fmpq

from kpreduce.encoding.options import Options
from kpreduce.encoding.programme import NotExportable
from kpreduce.encoding.series import SeriesCycle, find_cycle
from kpreduce.errors import quoted
from kpreduce.exact.numbers import ONE, ZERO
from kpreduce.limits import Deadline
from kpreduce.mdp.chains import Chain
from kpreduce.mdp.minor import contract, flow_surplus, measure_cost
from kpreduce.mdp.optimal import OptimalPlay, optimal_play
from kpreduce.problems.family import Family
from kpreduce.problems.kinds import Answer, Question
from kpreduce.problems.questions import Problem

# An imbalance this many times smaller than the measure probably comes from writing it in floats.
_LIKE_ROUNDING = 10**9


class Layout(NamedTuple):
    """The options to choose among, and the cycle on which they lie if they are in series."""

    options: Options
    cycle: SeriesCycle | None


@dataclass(frozen=True)
class Candidates:
    """The members whose gain exceeds ``beta``. With the reference model's optimal ``play``, the confusing ones."""

    family: Family
    beta: fmpq
    deadline: Deadline
    play: OptimalPlay | None = None

    @classmethod
    def confusing(cls, family: Family, deadline: Deadline, beta: fmpq | None = None) -> "Candidates":
        play = optimal_play(family.reference, deadline)
        candidates = cls(family, play.solution.gain, deadline, play)
        return candidates if beta is None else candidates.above(beta)

    @classmethod
    def of(cls, problem: Problem, deadline: Deadline) -> "Candidates":
        if problem.question is Question.CONFUSING_MODEL:
            return cls(problem.family, problem.thresholds()["beta"], deadline)
        return cls.confusing(problem.family, deadline, problem.beta)

    def above(self, beta: fmpq) -> "Candidates":
        """The same kind of members, with another threshold."""
        if self.play is not None:
            beta = max(beta, self.play.solution.gain)
        return self if beta == self.beta else replace(self, beta=beta)

    @property
    def frozen(self) -> Collection[int]:
        """The pairs at which every candidate equals the reference model."""
        return () if self.play is None else self.play.optimal_pairs

    @cached_property
    def layout(self) -> Layout:
        self.deadline.check()
        options = Options(self.family, self.frozen)
        cycle = find_cycle(options, self.deadline)
        # Play on X★ earns exactly β then, and would blur every bound unless it is contracted.
        if cycle is None and self.play is not None and self.beta == self.play.solution.gain:
            options = options.in_minor(self.play)
            cycle = find_cycle(options, self.deadline)
        return Layout(options, cycle)


@dataclass(frozen=True)
class MemberQuery:
    """A candidate with information below ``alpha`` proves the answer ``if_found``. ``sought`` describes one."""

    candidates: Candidates
    measure: Sequence[fmpq]
    alpha: fmpq
    if_found: Answer
    sought: str

    @property
    def frozen(self) -> Collection[int]:
        return self.candidates.frozen

    @property
    def beta(self) -> fmpq:
        return self.candidates.beta


@dataclass(frozen=True)
class Refuted:
    """Arithmetic alone answers no, whatever the members are. Only ``detail`` quotes the user's names."""

    reason: str
    detail: str


def as_query(
    problem: Problem, deadline: Deadline, candidates: Candidates | None = None
) -> MemberQuery | Refuted:
    """The one query that settles a problem. Raises `NotExportable` for a ``regret`` that needs several."""
    candidates = candidates or Candidates.of(problem, deadline)
    play = candidates.play
    if problem.alpha is not None:
        kind = "member" if play is None else "confusing member"
        sought = f"a {kind} with information below alpha and gain above beta"
        return MemberQuery(candidates, problem.measure, problem.alpha, Answer.YES, sought)

    assert play is not None
    missed = "a confusing member whose information is below 1 under"
    if problem.question is Question.MEMBERSHIP:
        sought = f"{missed} the measure, whose flow and cost are in order"
        fault = _flow_fault(problem, play) or _cost_fault(problem, play)
        return fault or MemberQuery(candidates, problem.measure, ONE, Answer.NO, sought)

    rho = problem.thresholds()["rho"]
    if rho < 0:
        return Refuted("rho is negative, and no measure costs less than 0", f"cost: rho = {rho} is negative")
    measure = _only_measure(problem.family, play, rho, deadline)
    sought = f"{missed} every invariant measure of cost up to rho"
    return MemberQuery(candidates, measure, ONE, Answer.NO, sought)


def _flow_fault(problem: Problem, play: OptimalPlay) -> Refuted | None:
    mdp = problem.family.reference
    minor = contract(mdp.state_of, mdp.rows, play.minor_state)
    surplus = flow_surplus(minor.node_of, minor.rows, problem.measure)
    for name, node in zip(mdp.states, play.minor_state, strict=True):
        if surplus[node]:
            place = "the optimal component of state" if play.minor_state.count(node) > 1 else "state"
            detail = f"flow: at {place} {quoted(name)}, inflow minus outflow is {surplus[node]}"
            if max(map(abs, surplus)) * _LIKE_ROUNDING < max(problem.measure):
                detail += (
                    "; that is as small as rounding, but a measure is read exactly: write it in fractions"
                )
            return Refuted("the measure is not invariant in the minor", detail)
    return None


def _cost_fault(problem: Problem, play: OptimalPlay) -> Refuted | None:
    cost = measure_cost(play.gaps, problem.measure)
    if problem.rho is None or cost <= problem.rho:
        return None
    detail = f"cost: the measure costs {cost}, which is more than rho = {problem.rho}"
    return Refuted("the measure costs more than rho", detail)


def _only_measure(family: Family, play: OptimalPlay, rho: fmpq, deadline: Deadline) -> list[fmpq]:
    """The invariant measure of cost ρ that is at least as informative as any other, about every member."""
    mdp = family.reference
    measure = [ZERO] * len(mdp.rows)
    if not rho or Options(family, play.optimal_pairs).domains.keys() <= play.optimal_pairs:
        return measure
    suboptimal = (pair for pair in range(len(mdp.rows)) if pair not in play.optimal_pairs)
    minor = contract(mdp.state_of, mdp.rows, play.minor_state, suboptimal)
    for pairs in minor.pairs_at:
        if len(pairs) > 1:
            state, _ = mdp.pair_name(pairs[1])
            raise NotExportable(
                "regret is one integer programme only if there is a single way to explore, but the minor has "
                f"several suboptimal actions at state {quoted(state)}; "
                "export membership for a measure of your choice instead"
            )
    # The minor communicates, so its one suboptimal pair per node makes an irreducible chain.
    exits = [pair for [pair] in minor.pairs_at]
    [visits] = Chain([minor.rows[pair] for pair in exits], deadline).invariant_measures
    for node, share in visits.items():
        measure[exits[node]] = share
    scale = rho / measure_cost(play.gaps, measure)
    return [mass * scale for mass in measure]

"""Each of the four questions as one search: for a member with information below α and gain above β."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from flint import fmpq

from kpreduce.errors import quoted
from kpreduce.exact.numbers import ONE, ZERO
from kpreduce.interop.programmes.model import NotExportable
from kpreduce.limits import Deadline
from kpreduce.mdp.chains import Chain
from kpreduce.mdp.model import contracted_row
from kpreduce.mdp.optimal import OptimalPlay, optimal_play
from kpreduce.problems.family import Family
from kpreduce.problems.kinds import Answer, Question
from kpreduce.problems.questions import Problem
from kpreduce.solvers.membership import cost_fault, flow_fault
from kpreduce.solvers.options import Options


@dataclass(frozen=True)
class Search:
    """Among the members that equal the reference model on ``frozen``. ``sought`` describes one in words."""

    frozen: Collection[int]
    measure: Sequence[fmpq]
    alpha: fmpq
    beta: fmpq
    if_found: Answer
    sought: str


@dataclass(frozen=True)
class Refuted:
    """Arithmetic alone answers no, whatever the members are."""

    reason: str


def as_search(problem: Problem, deadline: Deadline) -> Search | Refuted:
    question, given = problem.question, problem.thresholds()
    within = "member with information below alpha and gain above beta"
    if question is Question.CONFUSING_MODEL:
        return Search((), problem.measure, given["alpha"], given["beta"], Answer.YES, f"a {within}")
    play = optimal_play(problem.family.reference, deadline)
    frozen, gain = play.optimal_pairs, play.solution.gain
    if question is Question.CONFUSING_MODEL_STAR:
        beta = max(given["beta"], gain)
        return Search(frozen, problem.measure, given["alpha"], beta, Answer.YES, f"a confusing {within}")
    missed = "a confusing member whose information is below 1 under"
    if question is Question.MEMBERSHIP:
        if flow_fault(problem, play):
            return Refuted("the measure is not invariant in the minor")
        if cost_fault(problem, play):
            return Refuted("the measure costs more than rho")
        return Search(
            frozen,
            problem.measure,
            ONE,
            gain,
            Answer.NO,
            f"{missed} the measure, whose flow and cost are in order",
        )
    if given["rho"] < 0:
        return Refuted("rho is negative, and no measure costs less than 0")
    measure = _only_measure(problem.family, play, given["rho"], deadline)
    return Search(
        frozen, measure, ONE, gain, Answer.NO, f"{missed} every invariant measure of cost up to rho"
    )


def _only_measure(family: Family, play: OptimalPlay, rho: fmpq, deadline: Deadline) -> list[fmpq]:
    """The invariant measure of cost ρ that is at least as informative as any other, about every member."""
    mdp, merged = family.reference, play.minor_state
    measure = [ZERO] * len(mdp.rows)
    if not rho or Options(family, play.optimal_pairs).domains.keys() <= play.optimal_pairs:
        return measure
    exits: dict[int, int] = {}
    for pair, state in enumerate(mdp.state_of):
        if pair not in play.optimal_pairs and exits.setdefault(merged[state], pair) != pair:
            raise NotExportable(
                "regret is one integer programme only if there is a single way to explore, but the minor has "
                f"several suboptimal actions at state {quoted(mdp.states[state])}; "
                "export membership for a measure of your choice instead"
            )
    # The minor communicates, so its one suboptimal pair per state makes an irreducible chain.
    rows = [contracted_row(mdp.rows[exits[s]], merged) for s in range(len(exits))]
    [visits] = Chain(rows, deadline).invariant_measures
    scale = rho / sum((share * play.gaps[exits[state]] for state, share in visits.items()), ZERO)
    for state, share in visits.items():
        measure[exits[state]] = share * scale
    return measure

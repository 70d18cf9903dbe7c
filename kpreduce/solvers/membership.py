"""The two tests of a measure that need no search. Each says what fails, or None."""

from kpreduce.errors import quoted
from kpreduce.exact.numbers import ZERO
from kpreduce.mdp.optimal import OptimalPlay
from kpreduce.problems.questions import Problem


def flow_fault(problem: Problem, play: OptimalPlay) -> str | None:
    mdp, merged = problem.family.reference, play.minor_state
    surplus = [ZERO] * len(merged)
    for state, row, mass in zip(mdp.state_of, mdp.rows, problem.measure, strict=True):
        surplus[merged[state]] -= mass
        for target, probability in row.items():
            surplus[merged[target]] += mass * probability
    for name, group in zip(mdp.states, merged, strict=True):
        if surplus[group]:
            place = "the optimal component of state" if merged.count(group) > 1 else "state"
            fault = f"flow: at {place} {quoted(name)}, inflow minus outflow is {surplus[group]}"
            if max(map(abs, surplus)) * 10**9 < max(problem.measure):
                fault += (
                    "; that is as small as rounding, but a measure is read exactly: write it in fractions"
                )
            return fault
    return None


def cost_fault(problem: Problem, play: OptimalPlay) -> str | None:
    cost = sum((mass * gap for mass, gap in zip(problem.measure, play.gaps, strict=True)), ZERO)
    if problem.rho is not None and cost > problem.rho:
        return f"cost: the measure costs {cost}, which is more than rho = {problem.rho}"
    return None

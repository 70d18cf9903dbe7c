"""What each answer to each question must show."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from flint import fmpq

from kpreduce.checker.basics import Invalid, Laws, average, require, vector
from kpreduce.checker.claims import Optimum, member_above
from kpreduce.checker.refutation import Refutation
from kpreduce.exact.logs import LogSum
from kpreduce.exact.numbers import ONE, ZERO, rational
from kpreduce.limits import Deadline, interruptible, paused_collector
from kpreduce.problems.certificates import CERTIFICATE_FORMAT
from kpreduce.problems.kinds import Answer, Question
from kpreduce.problems.questions import Problem


@dataclass(frozen=True)
class CheckResult:
    """``answer`` is the one proved, so it is None unless the certificate is valid."""

    valid: bool
    answer: Answer | None = None
    reason: str | None = None


def check(problem: Problem, certificate: Any, *, time_limit: float | None = None) -> CheckResult:
    """Validate a certificate against a problem. Raises `LimitReached` if it is stopped before it can tell."""
    deadline = Deadline(time_limit)
    try:
        with interruptible(), paused_collector():
            require(isinstance(certificate, dict) and certificate, "the certificate is empty")
            require(certificate["format"] == CERTIFICATE_FORMAT, f"the format is not {CERTIFICATE_FORMAT}")
            require(certificate["problem"] == problem.question, "the certificate is for another question")
            require(certificate["answer"] in (Answer.YES, Answer.NO), "the answer is neither yes nor no")
            _prove(problem, certificate, certificate["answer"] == Answer.YES, deadline)
    except Invalid as fault:
        return CheckResult(False, reason=str(fault))
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as fault:
        return CheckResult(
            False, reason=f"the certificate is malformed ({type(fault).__name__}: {fault})"[:200]
        )
    return CheckResult(True, Answer(certificate["answer"]))


def _prove(problem: Problem, evidence: Any, yes: bool, deadline: Deadline) -> None:
    laws, given = Laws(problem.family), problem.thresholds()

    optimum: Optimum | None = None

    def settle(exists: bool, measure: Sequence[fmpq], alpha: fmpq, beta: fmpq) -> None:
        if exists:
            taken = member_above(laws, evidence["member"], beta)
            require(laws.information(measure, taken).below(alpha), "the member's information is too large")
        else:
            if optimum is not None and evidence["refutation"].get("minor"):
                optimum.contract()
            Refutation(laws, measure, alpha, beta, deadline).replay(evidence["refutation"])

    if problem.question is Question.CONFUSING_MODEL:
        settle(yes, problem.measure, given["alpha"], given["beta"])
        return
    optimum = Optimum(laws, evidence["optimal"])
    laws.freeze(optimum.pairs)
    if problem.question is Question.CONFUSING_MODEL_STAR:
        settle(yes, problem.measure, given["alpha"], max(given["beta"], optimum.gain))
    elif yes:
        measure = (
            vector(evidence["measure"], laws.pairs)
            if problem.question is Question.REGRET
            else problem.measure
        )
        require(optimum.admits(measure, problem.rho), "the measure is not invariant, or costs more than rho")
        settle(False, measure, ONE, optimum.gain)
    elif problem.question is Question.REGRET:
        require(_lower_bound(laws, optimum, evidence) > given["rho"], "the multipliers do not sum past rho")
    elif optimum.admits(problem.measure, problem.rho):
        settle(True, problem.measure, ONE, optimum.gain)


def _lower_bound(laws: Laws, optimum: Optimum, evidence: Any) -> fmpq:
    """Weak duality: if Σ multiplier·KL ≤ Δ + f − Pf at every pair, then K(M) ≥ Σ multiplier."""
    f = vector(evidence["potential"], laws.states)
    require(
        all(f[s] == f[name] for s, name in enumerate(optimum.component)), "the potential varies within X★"
    )
    charges: list[list[tuple[fmpq, LogSum]]] = [[] for _ in range(laws.pairs)]
    bound = ZERO
    for member in evidence["members"]:
        multiplier = rational(member["multiplier"])
        require(multiplier >= 0, "a multiplier is negative")
        bound += multiplier
        for option in member_above(laws, member, optimum.gain):
            charges[laws.pair[option]].append((multiplier, laws.divergence[option]))
    for x, charge in enumerate(charges):
        room = optimum.gaps[x] + f[laws.state[x]] - average(laws.row[x], f)
        require(not LogSum(room, {}).below(LogSum.combination(charge)), "a pair is charged more than its gap")
    return bound

"""What each answer to each question must show."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import Any, cast

from flint import fmpq

from kpreduce.checker.basics import Invalid, Laws, part, require, vector
from kpreduce.checker.claims import Optimum, member_above, multiplier_bound
from kpreduce.checker.refutation import Refutation
from kpreduce.errors import InputError
from kpreduce.exact.numbers import ONE
from kpreduce.limits import Deadline, compiling_within, interruptible, paused_collector
from kpreduce.mdp.model import ModelLike
from kpreduce.problems.certificates import CERTIFICATE_FORMAT
from kpreduce.problems.kinds import Answer, Question
from kpreduce.problems.model_like import ProblemLike, as_family, as_problem
from kpreduce.problems.questions import Problem

# What evidence of the wrong shape can raise, wherever no check names its fault.
_MISSHAPEN = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


@dataclass(frozen=True)
class CheckResult:
    """What a certificate proves.

    Attributes:
        valid: Whether it proves what it claims.
        answer: The answer that it proves; None unless it is valid.
        reason: Why it is not valid.
        lower: For a certificate of `regret_bound` or `check_measure`, the lower bound that it proves.
        upper: The upper bound that such a certificate proves. None is infinite.
    """

    valid: bool
    answer: Answer | None = None
    reason: str | None = None
    lower: Fraction | None = field(default=None, repr=False)
    upper: Fraction | None = field(default=None, repr=False)


def check(problem: ModelLike, certificate: Any, *, time_limit: float | None = None) -> CheckResult:
    """Validate a certificate, with no solver and none of the search's code.

    Args:
        problem: The problem that the certificate answers; for a certificate of K(M), any model-like value.
        certificate: JSON data, from `Solution.certificate` or `read_certificate`.
        time_limit: Seconds after which to give up.

    Returns:
        Whether the certificate is valid, and what it proves or why it fails.

    Raises:
        InputError: If the certificate answers a question, and ``problem`` asks none.
        LimitReached: If the check is stopped before it can tell.

    Example:
        >>> from kpreduce import Knapsack, check, reduce, solve
        >>> knapsack = Knapsack.of([6, 10, 12], [1, 2, 3], 5)
        >>> certificate = solve(reduce(knapsack, "confusing-model", 22)).certificate
        >>> check(reduce(knapsack, "confusing-model", 22), certificate).answer
        'yes'
        >>> check(reduce(knapsack, "confusing-model", 23), certificate).reason
        "a member's gain is not above the threshold"
    """
    deadline = Deadline(time_limit)
    kind = certificate.get("problem") if isinstance(certificate, dict) else None
    family = as_family(problem)
    asked = as_problem(cast(ProblemLike, problem)) if kind in list(Question) else None
    try:
        with interruptible(), paused_collector(), compiling_within(deadline):
            require(isinstance(certificate, dict) and certificate, "the certificate is empty")
            require(
                part(certificate, "format") == CERTIFICATE_FORMAT, f"the format is not {CERTIFICATE_FORMAT}"
            )
            if part(certificate, "problem") in ("bound", "informative"):
                from kpreduce.checker.bound.certificate import proved_bracket

                refute = partial(_prove, yes=False, deadline=deadline)
                answer, lower, upper = proved_bracket(family, certificate, deadline, refute)
                return CheckResult(True, answer, None, lower, upper)
            if asked is None or kind != asked.question:
                raise Invalid("the certificate is for another question")
            require(
                part(certificate, "answer") in (Answer.YES, Answer.NO), "the answer is neither yes nor no"
            )
            _prove(asked, certificate, certificate["answer"] == Answer.YES, deadline)
    except (Invalid, InputError) as fault:
        return CheckResult(False, reason=str(fault))
    except _MISSHAPEN:
        return CheckResult(
            False, reason="a part of the certificate does not have the shape that its format asks"
        )
    return CheckResult(True, Answer(certificate["answer"]))


def _prove(problem: Problem, evidence: Any, yes: bool, deadline: Deadline) -> None:
    laws = Laws(problem.family)
    deadline.check()
    given = problem.thresholds()
    optimum: Optimum | None = None

    def settle(exists: bool, measure: Sequence[fmpq], alpha: fmpq, beta: fmpq) -> None:
        """Require the proof that a member with information below α and gain above β exists, or that none does."""
        if exists:
            taken = member_above(laws, part(evidence, "member"), beta)
            require(laws.information(measure, taken).below(alpha), "the member's information is too large")
            return
        refutation = part(evidence, "refutation")
        require(isinstance(refutation, dict), "'refutation' is not an object")
        if optimum is not None and refutation.get("minor"):
            optimum.contract()
        Refutation(laws, measure, alpha, beta, deadline).replay(refutation)

    if problem.question is Question.CONFUSING_MODEL:
        settle(yes, problem.measure, given["alpha"], given["beta"])
        return
    optimum = Optimum(laws, part(evidence, "optimal"))
    deadline.check()
    laws.freeze(optimum.pairs)
    regret = problem.question is Question.REGRET
    if problem.question is Question.CONFUSING_MODEL_STAR:
        settle(yes, problem.measure, given["alpha"], max(given["beta"], optimum.gain))
    elif yes:
        measure = vector(part(evidence, "measure"), laws.pairs) if regret else problem.measure
        require(optimum.admits(measure, problem.rho), "the measure is not invariant, or costs more than rho")
        settle(False, measure, ONE, optimum.gain)
    elif regret:
        require(
            multiplier_bound(laws, optimum, evidence) > given["rho"], "the multipliers do not sum past rho"
        )
    elif optimum.admits(problem.measure, problem.rho):
        require("member" in evidence, "the measure's flow and cost are in order, so a no needs a 'member'")
        settle(True, problem.measure, ONE, optimum.gain)

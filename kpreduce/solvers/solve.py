"""Answering the four questions: the named backend decides, and the independent checker has the last word."""

import time
from dataclasses import replace

from kpreduce.checker.check import check
from kpreduce.errors import LimitReached
from kpreduce.limits import Deadline, interruptible, paused_collector
from kpreduce.problems.answers import Solution
from kpreduce.problems.kinds import Answer, Backend
from kpreduce.problems.model_like import ProblemLike, as_problem
from kpreduce.problems.questions import Problem
from kpreduce.solvers.decision import Conclusion, Decision, stopped_by
from kpreduce.solvers.dispatch import engine_search, load_backend


def solve(
    problem: ProblemLike,
    *,
    backend: Backend | str = Backend.AUTO,
    milp_solver: str | None = None,
    time_limit: float | None = None,
    certify: bool = True,
) -> Solution:
    """Answer a problem exactly.

    The named backend reaches its own verdict. A certificate then confirms or refutes that verdict, and the
    independent checker must accept the certificate before its answer is given.

    Args:
        problem: A `Problem`, a `Reduction`, or a `Document` that asks a question.
        backend: Who decides: ``auto`` or ``dp`` for kpreduce's own engine, ``cpsat`` or ``milp``.
        milp_solver: For ``milp``, the solver that PuLP drives: ``highs`` (the default), ``cbc``, ``scip``,
            or any name in ``pulp.listSolvers()``.
        time_limit: Seconds for deciding and certifying together.
        certify: If false, only the backend runs, and its verdict is given as the answer, unchecked.

    Returns:
        The answer and the verdict. A time limit or Ctrl-C gives ``unknown``, with the bounds so far.

    Raises:
        InputError: If the MILP solver is not installed, or ``dp`` is named for a family that is not in series.

    Example:
        >>> from kpreduce import Knapsack, reduce, solve
        >>> ring = reduce(Knapsack.of([6, 10, 12], [1, 2, 3], 5), "confusing-model", 22)
        >>> solution = solve(ring, backend="cpsat")
        >>> solution.verdict, solution.answer, solution.checked, solution.witness
        ('yes', 'yes', True, ('item-2', 'item-3'))
    """
    problem = as_problem(problem)
    with interruptible(), paused_collector():
        new_search = load_backend(backend, milp_solver, record=certify)
        deadline = Deadline(time_limit)
        started = time.perf_counter()
        try:
            decision = Decision(problem, deadline)
            search = new_search(decision.candidates)
            conclusion = decision.conclude(search)
        except LimitReached as limit:
            return replace(stopped_by(limit, Backend(backend)), seconds=time.perf_counter() - started)
        decided = time.perf_counter()
        solution = conclusion.solution
        if certify and solution.answer is not Answer.UNKNOWN:
            solution = _certified(problem, decision, conclusion, deadline)
        return replace(
            solution,
            verdict=conclusion.solution.answer,
            solver_status=search.solver_status,
            seconds=decided - started,
            certifying_seconds=time.perf_counter() - decided if certify else 0.0,
        )


def _certified(problem: Problem, decision: Decision, conclusion: Conclusion, deadline: Deadline) -> Solution:
    """What a checked certificate proves. Where an outside solver has left no evidence, the engine supplies it."""
    solution, evidence = conclusion
    try:
        if evidence is None:
            solution, evidence = decision.conclude(engine_search(decision.candidates, record=True))
        if evidence is None:
            return replace(solution, reason=f"{solution.reason}, while certifying the verdict")
        deadline.check()
        certificate = decision.certificate(solution.answer, evidence)
        checked = check(problem, certificate, time_limit=deadline.remaining())
    except LimitReached as limit:
        return stopped_by(LimitReached(limit.reason, "while certifying the verdict"), solution.engine)
    if not checked.valid:
        reason = f"the checker rejected the certificate of {solution.answer}: {checked.reason}"
        return Solution(Answer.UNKNOWN, solution.engine, reason=reason, rejected=checked.reason)
    return replace(solution, certificate=certificate, checked=True)

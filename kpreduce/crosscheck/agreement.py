"""The cross-check of one knapsack: its direct optimum against the four MDP problems, either side of it."""

import hashlib
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from kpreduce.checker.check import check
from kpreduce.errors import LimitReached, OutputError
from kpreduce.exact.numbers import exact_text
from kpreduce.files import PathLike, write_text
from kpreduce.knapsack.model import Knapsack
from kpreduce.knapsack.solve import solve_knapsack
from kpreduce.limits import interrupted, interruptible
from kpreduce.problems.answers import Solution
from kpreduce.problems.kinds import Answer, Backend, Choice, Constants, Question
from kpreduce.problems.writer import model_text
from kpreduce.reduction.reduce import Reduction, reduce
from kpreduce.solvers.solve import solve

_SHUFFLE_SEED = 0


class Status(Choice):
    AGREE = "agree"
    DISAGREE = "disagree"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Trial:
    """One problem on one backend. ``detail`` says why it does not agree; ``seconds`` is for solving alone."""

    problem: Question
    threshold: Fraction
    backend: Backend
    expected: Answer
    answer: Answer
    status: Status
    engine: str
    solver_status: str | None
    seconds: float
    detail: str | None = None


@dataclass(frozen=True)
class Agreement:
    """``optimum`` is None if the direct solver was stopped. ``detail`` tells of the gravest fault."""

    instance: str
    optimum: Fraction | None
    status: Status
    trials: tuple[Trial, ...] = ()
    detail: str | None = None


def verify_knapsack(
    knapsack: Knapsack,
    backends: Sequence[Backend | str] = (Backend.AUTO,),
    *,
    time_limit: float | None = None,
    constants: Constants | str = Constants.CORRECTED,
    certificates: bool = True,
    progress: Callable[[str], None] | None = None,
) -> Agreement:
    """Solve shuffled rings at the optimum and one unit above, map witnesses back, and check certificates.

    ``time_limit`` applies to each solve and each check. The dp engine also solves the knapsack directly, so
    without ``certificates`` a "no" is not confirmed by independent code.
    """
    with interruptible():
        direct = solve_knapsack(knapsack, time_limit=time_limit)
        optimum = direct.optimum
        if optimum is None:
            detail = f"{direct.stopped}: the optimum is from {exact_text(direct.lower)} to {exact_text(direct.upper)}"
            return Agreement(knapsack.name, None, Status.UNKNOWN, detail=detail)
        faults: list[tuple[Status, str]] = []
        if knapsack.stated_optimum not in (None, optimum):
            faults.append((Status.DISAGREE, f"the file states the optimum {knapsack.stated_optimum}"))
        trials = []
        try:
            for question, threshold in _questions(knapsack, optimum, Constants(constants)):
                reduction = reduce(knapsack, question, threshold, shuffle=_SHUFFLE_SEED, constants=constants)
                expected = reduction.expected(optimum)
                if constants == Constants.PRINTED and question is Question.REGRET:
                    expected = _co_knapsack(knapsack, threshold, time_limit)
                for backend in map(Backend, backends):
                    if interrupted():
                        raise LimitReached("interrupted")
                    label = f"{question} at V = {exact_text(threshold)} on {backend}"
                    if progress:
                        progress(label)
                    trials.append(trial := _run(reduction, expected, backend, time_limit, certificates))
                    if trial.status is not Status.AGREE:
                        faults.append((trial.status, f"{label}: {trial.detail}"))
        except LimitReached as limit:
            faults.append((Status.UNKNOWN, str(limit)))
    status, gravest = min(faults, key=lambda fault: fault[0] is Status.UNKNOWN, default=(Status.AGREE, None))
    return Agreement(knapsack.name, optimum, status, tuple(trials), gravest)


def _questions(
    knapsack: Knapsack, optimum: Fraction, constants: Constants
) -> list[tuple[Question, Fraction]]:
    questions = (
        [Question.CONFUSING_MODEL, Question.REGRET] if constants is Constants.PRINTED else list(Question)
    )
    return [
        (question, threshold)
        for threshold in (optimum, optimum + Fraction(1, knapsack.value_scale))
        for question in questions
        if threshold > 0 or question is Question.CONFUSING_MODEL
    ]


def _co_knapsack(knapsack: Knapsack, threshold: Fraction, time_limit: float | None) -> Answer:
    """The paper's own question for regret: is every set at least W in weight or at most V in value?"""
    lighter = solve_knapsack(replace(knapsack, capacity=knapsack.capacity - 1), time_limit=time_limit)
    if lighter.optimum is None:
        raise LimitReached(lighter.stopped)
    return Answer.YES if lighter.optimum <= threshold else Answer.NO


def _run(
    reduction: Reduction, expected: Answer, backend: Backend, time_limit: float | None, certify: bool
) -> Trial:
    started = time.perf_counter()
    solution = solve(reduction.problem, backend=backend, time_limit=time_limit, certify=certify)
    seconds = time.perf_counter() - started
    status, detail = _judge(reduction, expected, solution, time_limit)
    asked = reduction.problem.question, reduction.threshold, backend, expected
    return Trial(
        *asked, solution.answer, status, str(solution.engine), solution.solver_status, seconds, detail
    )


def _judge(
    reduction: Reduction, expected: Answer, solution: Solution, time_limit: float | None
) -> tuple[Status, str | None]:
    if solution.answer is Answer.UNKNOWN:
        return Status.UNKNOWN, solution.reason
    if solution.answer is not expected:
        return Status.DISAGREE, f"the MDP says {solution.answer}, and the knapsack calls for {expected}"
    for member in solution.members if solution.witness is None else [solution.witness]:
        items = reduction.items(member)
        if not reduction.knapsack.fits(items) or reduction.knapsack.value_of(items) < reduction.threshold:
            return Status.DISAGREE, "a witness maps to items that do not fit, or fall short of the threshold"
    if solution.certificate is not None:
        try:
            checked = check(reduction.problem, solution.certificate, time_limit=time_limit)
        except LimitReached as limit:
            return Status.UNKNOWN, f"{limit} while checking the certificate"
        if checked.answer is not solution.answer:
            return Status.DISAGREE, f"the certificate is invalid: {checked.reason}"
    return Status.AGREE, None


def save_reproducer(
    knapsack: Knapsack,
    agreement: Agreement,
    folder: PathLike,
    constants: Constants | str = Constants.CORRECTED,
) -> Path:
    """Write the first problem that disagreed, with the knapsack and the expected answer in its ``meta``.

    If only the file's stated optimum disagrees, the problem asks whether the larger of the two is reached.
    """
    trial = next((trial for trial in agreement.trials if trial.status is Status.DISAGREE), None)
    optimum = agreement.optimum or Fraction(0)
    question = trial.problem if trial else Question.CONFUSING_MODEL
    threshold = trial.threshold if trial else max(optimum, knapsack.stated_optimum or optimum)
    reduction = reduce(knapsack, question, threshold, shuffle=_SHUFFLE_SEED, constants=constants)
    meta = {
        **reduction.problem.meta,
        "instance": knapsack.name,
        "fault": agreement.detail,
        "backend": trial.backend if trial else Backend.AUTO,
        "expected": trial.expected if trial else reduction.expected(optimum),
        "values": [exact_text(value) for value in knapsack.values],
        "weights": [exact_text(weight) for weight in knapsack.weights],
        "capacity": exact_text(knapsack.capacity),
        "threshold": exact_text(threshold * knapsack.value_scale),
    }
    text = model_text(reduction.problem, meta=meta)
    # Named by content, so that a new disagreement never replaces another.
    path = Path(folder, f"{question}-{hashlib.sha256(text.encode()).hexdigest()[:12]}.json")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"{folder}: cannot write: {error.strerror}") from None
    write_text(path, text)
    return path

"""`learn`: seeded runs of several learners, in parallel."""

import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from threading import Event

import numpy as np

from kpreduce.bound.results import RegretBound
from kpreduce.bound.spaces import Space
from kpreduce.episodic.dense import Floats, Indices
from kpreduce.errors import InputError, LimitReached, Stop, quoted
from kpreduce.exact.arguments import positive_number, whole_number
from kpreduce.learners.arena import Arena, Entrant
from kpreduce.learners.comparison import LearnerRuns, RegretComparison, bound_curves, checkpoint_times
from kpreduce.learners.names import DEFAULT_DELTA, DEFAULT_RUNS, DEFAULT_STEPS, BuiltinLearner
from kpreduce.learners.protocol import LearnerFactory
from kpreduce.limits import Deadline, compiling_within, interrupted, interruptible
from kpreduce.mdp.model import ModelLike
from kpreduce.workers.batch import core_count

MOST_STEPS = 10**12
MOST_RUNS = 100_000
# Runs report their progress, and look for Ctrl-C, about this often.
_PAUSE_SECONDS = 0.1
_FIRST_STRIDE = 64

Choice = str | LearnerFactory
# A run's regret at each time and its visits; None if the run was stopped.
Outcome = tuple[Floats, Indices] | None


def learn(
    model: ModelLike,
    learners: Choice | Iterable[Choice] | Mapping[str, Choice] | None = None,
    *,
    steps: int = DEFAULT_STEPS,
    runs: int = DEFAULT_RUNS,
    seed: int = 0,
    space: Space | str | None = None,
    bound: RegretBound | None = None,
    time_limit: float | None = None,
    delta: float = DEFAULT_DELTA,
    bonus_scale: float = 1,
    jobs: int = 0,
    progress: Callable[[float], None] | None = None,
) -> RegretComparison:
    """Run learners on a model, and put their pseudo-regret beside the lower bound.

    A run depends on the seed and on its own number, and not on ``jobs`` or on the other learners. Ctrl-C
    returns the runs that every learner has finished.

    Args:
        model: Any model-like value, or a hard episodic MDP.
        learners: One learner, several, or a mapping from labels to learners. A learner is the name of a
            `BuiltinLearner` or the class of a `Learner`. By default, the built-in ones that suit the model.
        steps: The length of each run. For a hard episodic MDP it counts episodes.
        runs: The number of runs of each learner.
        seed: The seed of all chance.
        space: The space of models over which to bound K(M). The built-in learners face ``all``. With neither
            a space nor a ``bound``, only a hard episodic MDP gets a lower bound.
        bound: In place of a space, what `regret_bound` has already returned for this model.
        time_limit: The most seconds to spend on K(M).
        delta: The probability with which the confidence sets of UCRL2, KL-UCRL and UCBVI may fail.
        bonus_scale: A factor on the widths of those sets. The papers prove their bounds for 1.
        jobs: The number of threads for the built-in learners; 0 is one per core.
        progress: Called now and then with the share of all steps that has been played.

    Returns:
        The regret and the visits of each learner, with the lower bound. `plot_regret` and `plot_visits` draw it.

    Raises:
        InputError: If an argument is out of range, or a learner cannot play this model.
        LimitReached: If Ctrl-C came before every learner had finished a run.

    Example:
        >>> from kpreduce import examples, learn
        >>> result = learn(examples.riverswim(), ["ucrl2", "psrl"], steps=10_000, runs=4, space="all")
        >>> bool(result.learners["psrl"].regret[-1] < result.learners["ucrl2"].regret[-1])
        True
    """
    times = checkpoint_times(whole_number("steps", steps, 1, MOST_STEPS))
    runs = whole_number("runs", runs, 1, MOST_RUNS)
    seed = whole_number("seed", seed, 0)
    threads = whole_number("jobs", jobs, 0) or core_count()
    risk = positive_number("delta", delta)
    if risk >= 1:
        raise InputError(f"delta must be below 1, not {quoted(delta)}")
    arena = Arena(model, times, float(risk), float(positive_number("bonus_scale", bonus_scale)))
    entrants = _named(arena.usual_learners() if learners is None else learners)
    for entrant in entrants.values():
        arena.admit(entrant)
    with interruptible():
        comparison = bound_curves(model, times, space, bound, time_limit)
        finished = _Runner(arena, list(entrants.values()), runs, seed, progress).run(threads)
    if not finished:
        raise LimitReached(Stop.INTERRUPTED, "before every learner had finished a run")
    results = {}
    for name, outcomes in zip(entrants, zip(*finished, strict=True), strict=True):
        regrets, visits = zip(*outcomes, strict=True)
        mean_visits = arena.mdp.by_pair(np.mean(visits, axis=0).tolist())
        results[name] = LearnerRuns(times, np.array(regrets), mean_visits)
    return replace(
        comparison,
        learners=results,
        gaps=arena.mdp.by_pair(arena.gaps.tolist()),
        interrupted=len(finished) < runs,
    )


def _named(learners: Choice | Iterable[Choice] | Mapping[str, Choice]) -> dict[str, Entrant]:
    if isinstance(learners, Mapping):
        labelled = list(learners.items())
    else:
        several = isinstance(learners, Iterable) and not isinstance(learners, str)
        choices = learners if several else [learners]
        labelled = [(getattr(choice, "__name__", choice), choice) for choice in choices]  # type: ignore[union-attr]
    entrants: dict[str, Entrant] = {}
    for label, choice in labelled:
        if not isinstance(choice, str) and not callable(choice):
            raise InputError(
                f"a learner is a name, or a class that makes one for each run, not {quoted(choice)}"
            )
        name = str(label) if isinstance(label, str) else "learner"
        if name in entrants:
            raise InputError(f"the learner {quoted(name)} is named twice")
        entrants[name] = BuiltinLearner(choice) if isinstance(choice, str) else choice
    if not entrants:
        raise InputError("name at least one learner")
    return entrants


class _Runner:
    """Built-in learners run on threads, since compiled code releases the interpreter's lock.

    A learner written in Python would gain nothing there, so it runs on the caller's thread.
    """

    def __init__(
        self,
        arena: Arena,
        entrants: list[Entrant],
        runs: int,
        seed: int,
        progress: Callable[[float], None] | None,
    ) -> None:
        self._arena = arena
        self._entrants = entrants
        self._seed = seed
        self._progress = progress
        self._played = np.zeros((runs, len(entrants)), np.int64)
        self._abandoned = Event()

    def run(self, threads: int) -> list[list[tuple[Floats, Indices]]]:
        """The outcomes by run and then by learner, as far as every learner has finished."""
        finished = []
        pool = ThreadPoolExecutor(threads)
        try:
            futures = {
                (number, column): pool.submit(self._play, number, column)
                for number in range(len(self._played))
                for column, entrant in enumerate(self._entrants)
                if isinstance(entrant, BuiltinLearner)
            }
            for number in range(len(self._played)):
                outcomes = [
                    self._await(futures[number, column])
                    if (number, column) in futures
                    else self._play(number, column)
                    for column in range(len(self._entrants))
                ]
                complete = [outcome for outcome in outcomes if outcome is not None]
                if len(complete) < len(outcomes):
                    break
                finished.append(complete)
        finally:
            self._abandoned.set()
            pool.shutdown(cancel_futures=True)
        return finished

    def _await(self, future: Future[Outcome]) -> Outcome:
        while wait([future], _PAUSE_SECONDS).not_done:
            self._report()
        return future.result()

    def _report(self) -> None:
        if self._progress:
            self._progress(float(self._played.mean()) / self._arena.steps)

    def _play(self, number: int, column: int) -> Outcome:
        entrant = self._entrants[column]
        run = self._arena.start(entrant, self._seed, number)
        played = 0
        stride = _FIRST_STRIDE
        while played < self._arena.steps:
            if interrupted() or self._abandoned.is_set():
                return None
            played = min(played + stride, self._arena.steps)
            began = time.monotonic()
            try:
                with compiling_within(Deadline()):
                    run.advance(played)
            except LimitReached:
                if not interrupted():
                    raise
                return None
            seconds = time.monotonic() - began
            self._played[number, column] = played
            stride = max(1, int(stride * _PAUSE_SECONDS / max(seconds, _PAUSE_SECONDS / 8)))
            if not isinstance(entrant, BuiltinLearner):
                self._report()
        return self._arena.outcome(run)

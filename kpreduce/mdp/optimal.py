"""The Bellman equations of a communicating MDP, solved exactly by policy iteration.

    g + h(s) = max over the pairs x of s of  m(x) + p(x)·h

The gap of a pair is how far it falls short of that maximum. The optimal pairs X★ are those that some
gain-optimal policy plays for ever: the end components of the pairs with no gap.
"""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from flint import fmpq

from kpreduce.exact.numbers import ZERO
from kpreduce.exact.scaled import Scaled
from kpreduce.limits import Deadline
from kpreduce.mdp.chains import Chain, normalised
from kpreduce.mdp.graph import end_components
from kpreduce.mdp.model import MDP, Row, expecting

# Floats guess the policy once exact rounds prove dear or many. Smaller models never pay to import numpy.
_FEWEST_CHOICES_TO_GUESS = 32
COSTLY_DENSE_SIZE = 12
_MANY_ROUNDS = 12

Score = TypeVar("Score", fmpq, tuple[fmpq, ...])


@dataclass(frozen=True)
class BellmanSolution:
    """The optimal gain, one solution h, and a unichain optimal policy (a pair per state).

    ``visits`` is in proportion to the stationary probability of each pair that the policy plays for ever.
    ``scaled_gaps`` has the gap of each other pair, at the potential's scale. Long fractions are reduced only
    when they are asked for.
    """

    gain: fmpq
    scaled_potential: Scaled
    policy: list[int]
    visits: dict[int, fmpq]
    scaled_gaps: dict[int, fmpq]

    @cached_property
    def potential(self) -> list[fmpq]:
        return self.scaled_potential.reduced()

    @cached_property
    def occupation(self) -> dict[int, fmpq]:
        return normalised(self.visits)


@dataclass(frozen=True)
class OptimalPlay:
    """A solution with its gaps, X★, and the state of the minor M/X★ (from 0 up) in which each state lies."""

    solution: BellmanSolution
    scaled_gaps: Scaled
    optimal_pairs: set[int]
    minor_state: list[int]

    @cached_property
    def gaps(self) -> list[fmpq]:
        return self.scaled_gaps.reduced()


def solve_bellman(
    pairs_at: Sequence[Sequence[int]],
    rows: Sequence[Row],
    means: Sequence[fmpq],
    deadline: Deadline,
    start: Sequence[int] | None = None,
) -> BellmanSolution:
    """Solve the weakly communicating MDP that has the pairs ``pairs_at``; other rows and means are not read."""
    policy = greedy_policy(pairs_at, means) if start is None else list(start)
    may_guess = has_many_choices(pairs_at)
    potential = Scaled([ZERO] * len(policy))
    rounds = 0
    while True:
        deadline.check()
        chain = Chain([rows[pair] for pair in policy], deadline)
        rounds += 1
        # A caller's start is often optimal already, so it gets one exact round.
        costly = chain.dense_size >= COSTLY_DENSE_SIZE and (start is None or rounds > 1)
        if may_guess and (costly or rounds > _MANY_ROUNDS):
            policy = guessed_policy(pairs_at, rows, means, potential.reduced(), chain, deadline)
            may_guess = False
            continue
        gains = chain.class_averages([means[pair] for pair in policy])
        gain = max(gains)
        if len(gains) > 1:
            policy = route_to(chain.classes[gains.index(gain)], policy, pairs_at, rows)
            continue
        potential = chain.total_until_anchor([means[pair] - gain for pair in policy])
        scaled_gain = gain * potential.scale
        levels = [scaled_gain + value for value in potential.values]
        worths = _worths(pairs_at, rows, means, policy, potential)
        if not improve(policy, pairs_at, levels, worths):
            gaps = {
                x: levels[s] - worths[x] for s, pairs in enumerate(pairs_at) for x in pairs if x in worths
            }
            visits = {policy[state]: count for state, count in chain.visits[0].items()}
            return BellmanSolution(gain, potential, policy, visits, gaps)


def _worths(
    pairs_at: Sequence[Sequence[int]],
    rows: Sequence[Row],
    means: Sequence[fmpq],
    policy: list[int],
    potential: Scaled,
) -> dict[int, fmpq]:
    """m + p·h, at the potential's scale, for each pair that the policy does not play."""
    expected = expecting(potential.values)
    return {
        pair: means[pair] * potential.scale + expected(rows[pair])
        for pairs, played in zip(pairs_at, policy, strict=True)
        for pair in pairs
        if pair != played
    }


def improve(
    policy: list[int],
    pairs_at: Sequence[Sequence[int]],
    played: Sequence[Score],
    scores: Mapping[int, Score] | Sequence[Score],
) -> bool:
    """Switch each state to its pair of the highest score, and say whether any state switched.

    ``played`` has the score of each state's present pair, and ``scores`` that of every other pair. Only a
    strictly higher one makes a state switch, so policy iteration meets no policy twice.
    """
    improved = False
    for state, pairs in enumerate(pairs_at):
        best, present = played[state], policy[state]
        for pair in pairs:
            if pair != present and scores[pair] > best:
                policy[state], best = pair, scores[pair]
                improved = True
    return improved


def greedy_policy(pairs_at: Sequence[Sequence[int]], means: Sequence[fmpq]) -> list[int]:
    return [max(pairs, key=means.__getitem__) if len(pairs) > 1 else pairs[0] for pairs in pairs_at]


def has_many_choices(pairs_at: Sequence[Sequence[int]]) -> bool:
    return sum(len(pairs) > 1 for pairs in pairs_at) >= _FEWEST_CHOICES_TO_GUESS


def guessed_policy(
    pairs_at: Sequence[Sequence[int]],
    rows: Sequence[Row],
    means: Sequence[fmpq],
    potential: Sequence[fmpq],
    chain: Chain,
    deadline: Deadline,
) -> list[int]:
    """A policy from value iteration in floats, which works the longer the more an exact round on ``chain`` costs."""
    from kpreduce.mdp.warm_start import FloatModel

    return FloatModel(pairs_at, rows).gain_policy(means, potential, 16 + chain.dense_size, deadline)


def route_to(
    goal: Iterable[int], policy: Sequence[int], pairs_at: Sequence[Sequence[int]], rows: Sequence[Row]
) -> list[int]:
    """A policy that reaches ``goal`` from everywhere, and differs from ``policy`` only where it must."""
    entering: list[list[tuple[int, int]]] = [[] for _ in pairs_at]
    for state, pairs in enumerate(pairs_at):
        for pair in pairs:
            for target in rows[pair]:
                entering[target].append((state, pair))
    routed: dict[int, int] = {}
    queue = deque((state, policy[state]) for state in goal)
    while queue:
        state, pair = queue.popleft()
        if state not in routed:
            routed[state] = pair
            for source, arriving in entering[state]:
                (queue.appendleft if policy[source] == arriving else queue.append)((source, arriving))
    return [routed[state] for state in range(len(pairs_at))]


def optimal_play(mdp: MDP, deadline: Deadline) -> OptimalPlay:
    """X★ and the minor do not depend on which solution is found. Gaps do, if X★ has several components."""
    solution = solve_bellman(mdp.pairs_at, mdp.rows, mdp.means, deadline)
    deadline.check()
    gaps = [solution.scaled_gaps.get(pair, ZERO) for pair in range(len(mdp.rows))]
    optimal_pairs, minor_state = lasting_pairs(mdp, [not gap for gap in gaps])
    return OptimalPlay(solution, Scaled(gaps, solution.scaled_potential.scale), optimal_pairs, minor_state)


def lasting_pairs(mdp: MDP, allowed: Sequence[bool]) -> tuple[set[int], list[int]]:
    """The allowed pairs that can be played for ever, and each state's number once they are contracted."""
    lasting, labels = end_components([[x for x in pairs if allowed[x]] for pairs in mdp.pairs_at], mdp.rows)
    numbers: dict[int, int] = {}
    return lasting, [numbers.setdefault(label, len(numbers)) for label in labels]

"""The Bellman equations of a communicating MDP, solved exactly by policy iteration.

    g + h(s) = max over the pairs x of s of  m(x) + p(x)·h

The gap of a pair is how far it falls short of that maximum. The optimal pairs X★ are those that some
gain-optimal policy plays for ever: the end components of the pairs with no gap.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from flint import fmpq

from kpreduce.exact.numbers import ZERO
from kpreduce.limits import Deadline
from kpreduce.mdp.chains import Chain
from kpreduce.mdp.graph import end_components
from kpreduce.mdp.model import MDP, Row, expecting

# Floats guess the policy once exact rounds prove dear or many. Smaller models never pay to import numpy.
_FEWEST_CHOICES_TO_GUESS = 32
_COSTLY_DENSE_SIZE = 12
_MANY_ROUNDS = 12


@dataclass(frozen=True)
class BellmanSolution:
    """The optimal gain, one solution h, and a unichain optimal policy (a pair per state).

    ``occupation`` is the stationary probability of each pair that the policy plays for ever.
    """

    gain: fmpq
    potential: list[fmpq]
    policy: list[int]
    occupation: dict[int, fmpq]


@dataclass(frozen=True)
class OptimalPlay:
    """A solution with its gaps, X★, and the state of the minor M/X★ (from 0 up) in which each state lies."""

    solution: BellmanSolution
    gaps: list[fmpq]
    optimal_pairs: set[int]
    minor_state: list[int]


def solve_bellman(
    pairs_at: Sequence[Sequence[int]],
    rows: Sequence[Row],
    means: Sequence[fmpq],
    deadline: Deadline,
    start: Sequence[int] | None = None,
) -> BellmanSolution:
    """Solve the communicating MDP that has the pairs ``pairs_at``; other rows and means are not read."""
    policy = [max(pairs, key=means.__getitem__) for pairs in pairs_at] if start is None else list(start)
    choosing = [(state, pairs) for state, pairs in enumerate(pairs_at) if len(pairs) > 1]
    may_guess = len(choosing) >= _FEWEST_CHOICES_TO_GUESS
    rounds, potential = 0, [ZERO] * len(policy)
    while True:
        deadline.check()
        chain = Chain([rows[pair] for pair in policy], deadline)
        rounds += 1
        # A caller's start is often optimal already, so it gets one exact round.
        costly = chain.dense_size >= _COSTLY_DENSE_SIZE and (start is None or rounds > 1)
        if may_guess and (costly or rounds > _MANY_ROUNDS):
            from kpreduce.mdp.warm_start import FloatModel

            policy = FloatModel(pairs_at, rows).gain_policy(means, potential, 16 + chain.dense_size, deadline)
            may_guess = False
            continue
        gains = chain.class_averages([means[pair] for pair in policy])
        gain = max(gains)
        if len(gains) > 1:
            policy = route_to(chain.classes[gains.index(gain)], policy, pairs_at, rows)
            continue
        potential = chain.total_until_anchor([means[pair] - gain for pair in policy])
        improved, expected = False, expecting(potential)
        for state, pairs in choosing:
            best, played = gain + potential[state], policy[state]
            for pair in pairs:
                # Only a strict improvement changes the policy, so no policy comes twice.
                if pair != played and (value := means[pair] + expected(rows[pair])) > best:
                    policy[state], best, improved = pair, value, True
        if not improved:
            occupation = {policy[s]: p for s, p in chain.invariant_measures[0].items()}
            return BellmanSolution(gain, potential, policy, occupation)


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
    potential = solution.potential
    gaps, expected = [ZERO] * len(mdp.rows), expecting(potential)
    for pair, state in enumerate(mdp.state_of):
        if pair != solution.policy[state]:
            value = mdp.means[pair] + expected(mdp.rows[pair])
            gaps[pair] = solution.gain + potential[state] - value
    return OptimalPlay(solution, gaps, *lasting_pairs(mdp, [not gap for gap in gaps]))


def lasting_pairs(mdp: MDP, allowed: Sequence[bool]) -> tuple[set[int], list[int]]:
    """The allowed pairs that can be played for ever, and each state's number once they are contracted."""
    lasting, labels = end_components([[x for x in pairs if allowed[x]] for pairs in mdp.pairs_at], mdp.rows)
    numbers: dict[int, int] = {}
    return lasting, [numbers.setdefault(label, len(numbers)) for label in labels]

"""Bias-optimal play in any finite MDP.

A policy with gain g, bias b and next Laurent coefficient w is bias optimal when no pair x improves on its
own in the lexicographic order of (p(x)·g, m(x) + p(x)·b, p(x)·w). Switching to a pair that does raises the
discounted value for all discounts near 1, so iterating ends (Puterman, Markov Decision Processes, 10.3).
"""

from collections.abc import Sequence
from dataclasses import dataclass

from flint import fmpq

from kpreduce.limits import Deadline
from kpreduce.mdp.chains import Chain
from kpreduce.mdp.model import MDP, expectation, expecting
from kpreduce.mdp.optimal import OptimalPlay, lasting_pairs, optimal_play, solve_bellman


@dataclass(frozen=True)
class BiasOptimum:
    """g★ and b★ by state, a policy that has both, and X★. A pair that lowers the gain has the gap None."""

    gains: list[fmpq]
    bias: list[fmpq]
    policy: list[int]
    gaps: Sequence[fmpq | None]
    optimal_pairs: set[int]
    minor_state: list[int]


def bias_optimum(mdp: MDP, deadline: Deadline) -> BiasOptimum:
    if mdp.unreachable:
        return _iterate(mdp, [max(pairs, key=mdp.means.__getitem__) for pairs in mdp.pairs_at], deadline)
    play = optimal_play(mdp, deadline)
    if len({play.minor_state[mdp.state_of[pair]] for pair in play.optimal_pairs}) == 1:
        return _shift(mdp, play, deadline)
    return _iterate(mdp, list(play.solution.policy), deadline)


def _shift(mdp: MDP, play: OptimalPlay, deadline: Deadline) -> BiasOptimum:
    """With X★ in one piece, b★ is h plus the largest long-run average of −h that X★ allows."""
    potential, policy = play.solution.potential, list(play.solution.policy)
    if len(play.optimal_pairs) == len(play.solution.occupation):
        shift = -expectation({mdp.state_of[x]: p for x, p in play.solution.occupation.items()}, potential)
    else:
        states = sorted({mdp.state_of[pair] for pair in play.optimal_pairs})
        position = {state: i for i, state in enumerate(states)}
        inner = solve_bellman(
            [[pair for pair in mdp.pairs_at[state] if pair in play.optimal_pairs] for state in states],
            [{position[t]: p for t, p in row.items() if t in position} for row in mdp.rows],
            [-potential[state] for state in mdp.state_of],
            deadline,
        )
        shift = inner.gain
        for state, pair in zip(states, inner.policy, strict=True):
            policy[state] = pair
    gains, bias = [play.solution.gain] * len(policy), [value + shift for value in potential]
    return BiasOptimum(gains, bias, policy, play.gaps, play.optimal_pairs, play.minor_state)


def _iterate(mdp: MDP, policy: list[int], deadline: Deadline) -> BiasOptimum:
    while True:
        deadline.check()
        chain = Chain([mdp.rows[pair] for pair in policy], deadline)
        gains, bias = chain.gain_and_bias([mdp.means[pair] for pair in policy])
        next_gain, next_bias = expecting(gains), expecting(bias)
        scores: list[tuple[fmpq, ...]] = [
            (next_gain(row), mean + next_bias(row)) for mean, row in zip(mdp.means, mdp.rows, strict=True)
        ]
        if _improve(mdp, policy, scores):
            continue
        gaps = [
            gains[state] + bias[state] - value if gain == gains[state] else None
            for state, (gain, value) in zip(mdp.state_of, scores, strict=True)
        ]
        next_third = expecting(chain.deviation([-value for value in bias]))
        scores = [(*score, next_third(row)) for score, row in zip(scores, mdp.rows, strict=True)]
        if not _improve(mdp, policy, scores):
            return BiasOptimum(gains, bias, policy, gaps, *lasting_pairs(mdp, [gap == 0 for gap in gaps]))


def _improve(mdp: MDP, policy: list[int], scores: Sequence[tuple[fmpq, ...]]) -> bool:
    """Switch each state to its best pair, if that is strictly better. Says whether any state switched."""
    improved = False
    for state, pairs in enumerate(mdp.pairs_at):
        best = max(pairs, key=scores.__getitem__)
        if scores[best] > scores[policy[state]]:
            policy[state], improved = best, True
    return improved

"""A guess at an optimal policy, by value iteration in floating point. Exact policy iteration starts from it."""

from collections.abc import Sequence

import numpy as np
from flint import fmpq

from kpreduce.limits import Deadline
from kpreduce.mdp.model import Row

# Moving only part of the way at each sweep makes periodic models converge.
_STEP = 0.8
_MOST_OPERATIONS = 10**9


def guess_policy(
    pairs_at: Sequence[Sequence[int]],
    rows: Sequence[Row],
    means: Sequence[fmpq],
    patience: int,
    deadline: Deadline,
) -> list[int]:
    """Sweep in doubling batches, the first of ``patience`` sweeps, until a batch changes no choice."""
    pairs = [pair for own in pairs_at for pair in own]
    counts = [len(own) for own in pairs_at]
    firsts, states = np.cumsum([0, *counts[:-1]]), np.repeat(np.arange(len(counts)), counts)
    owners = np.repeat(np.arange(len(pairs)), [len(rows[pair]) for pair in pairs])
    targets = np.array([target for pair in pairs for target in rows[pair]])
    chances = np.array([float(p) for pair in pairs for p in rows[pair].values()])
    lowest = min(means[pair] for pair in pairs)
    span = max(means[pair] for pair in pairs) - lowest or 1
    rewards = np.array([float((means[pair] - lowest) / span) for pair in pairs])
    values, choices = np.zeros(len(counts)), firsts
    sweeps = patience
    while True:
        for _ in range(sweeps):
            deadline.check()
            scores = rewards + np.bincount(owners, chances * values[targets])
            values += _STEP * (np.maximum.reduceat(scores, firsts) - values)
        values -= values.max()
        previous, choices = choices, np.lexsort((-scores, states))[firsts]
        settled = (scores[choices] - scores[previous]).max() < 1e-9
        if (
            settled
            or sweeps > max(8 * patience, 16 * len(counts))
            or sweeps * len(targets) > _MOST_OPERATIONS
        ):
            return [pairs[choice] for choice in choices]
        sweeps *= 2

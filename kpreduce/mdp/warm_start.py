"""Guesses at optimal policies, made in floating point. Exact policy iteration starts from them."""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from kpreduce.limits import Deadline
from kpreduce.mdp.model import Row

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

# Moving only part of the way at each sweep makes periodic models converge.
_STEP = 0.8
_MOST_OPERATIONS = 10**9
_MOST_ROUNDS = 30
_DEEPEST_START = 10**4


class FloatModel:
    """The pairs ``pairs_at``, renumbered by state, with their rows in floating point."""

    def __init__(self, pairs_at: Sequence[Sequence[int]], rows: Sequence[Row]) -> None:
        self._pairs = np.array([pair for own in pairs_at for pair in own])
        counts, kept = [len(own) for own in pairs_at], [rows[pair] for own in pairs_at for pair in own]
        self._firsts, self._states = np.cumsum([0, *counts[:-1]]), np.repeat(np.arange(len(counts)), counts)
        self._owners = np.repeat(np.arange(len(kept)), [len(row) for row in kept])
        self._targets = np.array([target for row in kept for target in row])
        self._chances = np.array([float(p) for row in kept for p in row.values()])

    def _best(self, scores: Floats) -> Indices:
        return np.asarray(np.lexsort((-scores, self._states))[self._firsts])

    def gain_policy(
        self, means: Sequence[fmpq], potential: Sequence[fmpq], patience: int, deadline: Deadline
    ) -> list[int]:
        """Value iteration from ``potential``.

        It runs in doubling batches, the first of ``patience`` sweeps, until a batch changes no choice.
        """
        kept = [means[pair] for pair in self._pairs.tolist()]
        lowest = min(kept)
        span = max(kept) - lowest or 1
        rewards = np.array([float((mean - lowest) / span) for mean in kept])
        top, floor = max(potential), -fmpq(_DEEPEST_START)
        values = np.array([float(max((value - top) / span, floor)) for value in potential])
        choices = self._firsts
        most = min(max(8 * patience, 16 * len(values)), _MOST_OPERATIONS // len(self._targets))
        sweeps = patience
        while True:
            for _ in range(sweeps):
                deadline.check()
                scores = rewards + np.bincount(self._owners, self._chances * values[self._targets])
                values += _STEP * (np.maximum.reduceat(scores, self._firsts) - values)
            values -= values.max()
            previous, choices = choices, self._best(scores)
            if sweeps > most or (scores[choices] - scores[previous]).max() < 1e-9:
                return list(self._pairs[choices].tolist())
            sweeps *= 2

    def travel_policies(self, deadline: Deadline) -> Iterator[tuple[Indices, Floats]]:
        """For each state in turn, a policy that seems to reach it soonest, and how long that seems to take."""
        from scipy.sparse import csr_array, eye_array
        from scipy.sparse.csgraph import dijkstra
        from scipy.sparse.linalg import spsolve

        count = len(self._firsts)
        kernel = csr_array((self._chances, (self._owners, self._targets)), shape=(len(self._pairs), count))
        # The first policy follows the likeliest paths, at a cost of 1/p for a step of probability p.
        tries, sources = 1 / np.maximum(self._chances, 1e-100), self._states[self._owners]
        backwards = csr_array((self._chances, (self._targets, sources)), (count, count))
        backwards.data = 1 / np.clip(backwards.data, 1e-100, 1)
        starts = np.searchsorted(self._owners, np.arange(len(self._pairs)))
        identity = eye_array(count, format="csr")
        for goal in range(count):
            distances = dijkstra(backwards, indices=goal)
            costs = np.where(
                distances[self._targets] < distances[sources], distances[self._targets] + tries, np.inf
            )
            choices = self._best(-np.minimum.reduceat(costs, starts))
            steps = (np.arange(count) != goal).astype(float)
            for _ in range(_MOST_ROUNDS):
                deadline.check()
                moves = kernel[choices]
                moves.data[moves.indptr[goal] : moves.indptr[goal + 1]] = 0
                with warnings.catch_warnings(action="ignore"):
                    times = np.nan_to_num(spsolve(identity - moves, steps), posinf=0, neginf=0)
                    onward = kernel @ times
                    best = self._best(-onward)
                    better = (onward[best] < onward[choices] * (1 - 1e-12)) & (steps > 0)
                if not better.any():
                    break
                choices = np.where(better, best, choices)
            yield self._pairs[choices], times

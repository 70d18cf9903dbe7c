"""Proving that a measure is informative against every change of rewards, by branch and bound."""

import numpy as np
from flint import fmpq

from kpreduce.bound import boxes
from kpreduce.bound.cutting import positive
from kpreduce.bound.dual_simplex import factorise
from kpreduce.bound.floats import Floats, floats
from kpreduce.bound.leaf import MAX_TERMS
from kpreduce.bound.listing import pool_information_below
from kpreduce.bound.rays import RayPool
from kpreduce.bound.spaces import Stop
from kpreduce.errors import LimitReached
from kpreduce.exact.numbers import exact_float, float_below
from kpreduce.limits import Deadline


class Tree:
    """The polytope of a minor's classes, and a box around it. Classes that a proof meets join ``pool``."""

    def __init__(self, pool: RayPool, deadline: Deadline) -> None:
        minor = pool.minor
        if minor.size + len(minor.pairs) > MAX_TERMS:
            raise LimitReached(Stop.SIZE)
        self._pool, self._minor, self._pairs = pool, minor, np.array(minor.pairs)
        outflow, count = minor.outflow[:, self._pairs], len(minor.pairs)
        self._onward = np.ascontiguousarray(outflow.T < 0)
        gaps = minor.reference.float_gaps[self._pairs]
        self._matrix = np.ascontiguousarray(np.vstack([outflow[:-1], gaps]))
        # On invariant measures the slacks sum as the gaps do, and being positive they bound each entry.
        strict = minor.strict_potential(deadline)
        self._high = (1 + 1e-12) / floats(minor.slack(pair, strict) for pair in minor.pairs)
        tableau, self._basis = np.zeros((minor.size, count + minor.size)), np.full(minor.size, count)
        for column in range(count):
            deadline.check()
            if column % 8 == 0:
                factorise(self._matrix, tableau, self._basis, self._basis.copy())
            boxes.tighten(self._matrix, tableau, self._basis, np.zeros(count), self._high, column)

    def prove(self, measure: list[fmpq], least: float, tolerance: float, deadline: Deadline) -> fmpq | None:
        """An information that every confusing model has, about a share ``tolerance`` below ``least``.

        None if a class turns up that is markedly less informative than ``least``.
        """
        pairs, masses = self._pairs, floats(measure)
        nodes, laws = np.array(self._minor.node_of)[pairs], self._minor.reference.laws.at(pairs)
        polytope = boxes.Polytope(self._matrix, nodes, self._onward, masses[pairs], *laws)
        stack = boxes.new_stack(self._high, self._basis, least, tolerance)
        state = stack.state
        useless = state[boxes.TARGET] * (1 - tolerance / 20)
        while state[boxes.OPEN] and state[boxes.TARGET] >= useless:
            deadline.check()
            outcome = boxes.explore(polytope, stack, 1 + 2_000_000 // self._matrix.size)
            if outcome == boxes.STUCK:
                raise LimitReached(Stop.PRECISION)
            if outcome == boxes.ONE_CLASS:
                state[boxes.OPEN] -= 1
                played = pairs[stack.lows[int(state[boxes.OPEN])] > 0].tolist()
                bound = self._exactly(played, measure, masses, deadline)
                if bound is not None:
                    state[boxes.TARGET] = min(state[boxes.TARGET], float_below(bound))
        for point in stack.found[stack.found.any(axis=1)]:
            deadline.check()
            self._pool.add_beneath(np.bincount(pairs, point, len(masses)).astype(float), positive(masses))
        return exact_float(state[boxes.TARGET]) if state[boxes.TARGET] >= useless else None

    def _exactly(
        self, played: list[int], measure: list[fmpq], masses: Floats, deadline: Deadline
    ) -> fmpq | None:
        """Rounding cannot tell a class that just fails to beat g★, with its means at 1, from one that does."""
        alone = RayPool(self._minor)
        policy = self._minor.completed(played)
        alone.add_policy(policy)
        self._pool.add_policy(policy)
        return pool_information_below(alone, measure, masses, deadline)

"""An exact MDP rounded to the floats from which steps are sampled."""

import math
from itertools import accumulate
from typing import NamedTuple

from flint import fmpq

from kpreduce.errors import InputError
from kpreduce.limits import paused_collector
from kpreduce.mdp.analysis import Analysis


class PairTable(NamedTuple):
    """A uniform draw picks the first of ``targets`` whose entry in ``thresholds`` is above it."""

    targets: list[int]
    thresholds: list[float]
    mean: float
    deviation: float
    is_bernoulli: bool
    gap: float


def pair_tables(analysis: Analysis) -> list[PairTable]:
    """A table for each pair. The gap is infinite at a pair that lowers the gain for good."""
    mdp, tables = analysis.mdp, []
    with paused_collector():
        for pair, (reward, row) in enumerate(zip(mdp.rewards, mdp.rows, strict=True)):
            state, action = mdp.pair_name(pair)
            gap = analysis.gaps[state][action]
            try:
                tables.append(
                    PairTable(
                        list(row),
                        # The sums are exact, so the last is 1 and every draw finds a target.
                        list(map(_nearest, accumulate(row.values()))),
                        _nearest(reward.mean),
                        math.sqrt(_nearest(reward.variance)),
                        reward.law == "bernoulli",
                        math.inf if gap is None else float(gap),
                    )
                )
            except OverflowError:
                raise InputError("a reward or a gap is too large for floating point") from None
    return tables


def _nearest(value: fmpq) -> float:
    return int(value.p) / int(value.q)

"""The occupation-measure bound of a node: prices from a floating-point LP, confirmed in integers.

A member above β has an invariant probability measure y on its options with Σ y·(m − β) > 0. Weigh the rows by
λ ≥ 0 and take a level off each pair: the options taken then have charges c ≥ 0 that sum to at most an allowance.
If option j is played at most 1/rarity(j) of the time, then for any potential h and any κ ≥ 0 the advantages

    e = a − rarity·c,  where  a = κ·(m − β) + Ph − h + allowance,

have Σ y·e ≥ 0, strictly if κ > 0. If none is positive the node is closed. Otherwise let E be the largest. A member
that plays j pays all of its charge, so (1 − y(j))·E + y(j)·a(j) ≥ c(j). That makes options rarer, which tightens the
next round.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from kpreduce.solvers.engine.general.fixed_point import PRICE_BITS, FixedPointLaws, Words, times_rounded_up
from kpreduce.solvers.engine.general.occupation_lp import Optimum
from kpreduce.solvers.engine.general.region import (
    MOST_RARITY,
    RARITY_BITS,
    RARITY_UNIT,
    Entries,
    Region,
)
from kpreduce.solvers.engine.tree import CaseTree


@dataclass(frozen=True)
class Relaxed:
    """An LP solution with what it proves, and with the a of each option."""

    optimum: Optimum
    closed: bool
    # No gain in the node exceeds this.
    ceiling: fmpq | None
    uncharged: Words


class _Prices(NamedTuple):
    """Whole prices. No entry of the first two, and no sum of either of the others, is above 2^PRICE_BITS."""

    potential: Words
    kappa: Words
    weights: Words
    links: Words

    @staticmethod
    def of(optimum: Optimum) -> "_Prices":
        # Probabilities are rounded up, which is safe on a potential that is nowhere negative.
        potential = optimum.potential - optimum.potential.min()
        kappa, weights = optimum.row_prices[:1], optimum.row_prices[1:]
        size = max(potential.max(), kappa[0], weights.sum(), optimum.link_prices.sum())
        _, exponent = math.frexp(size)
        parts = potential, kappa, weights, optimum.link_prices
        return _Prices(*(np.rint(np.ldexp(p, PRICE_BITS - 1 - exponent)).astype(np.int64) for p in parts))


class OccupationBound:
    def __init__(self, tree: CaseTree, laws: FixedPointLaws, entries: Entries) -> None:
        self._tree = tree
        self._laws = laws
        self._entries = entries

    def confirm(self, region: Region, optimum: Optimum | None) -> Relaxed | None:
        """Record the step that an LP's prices justify, and update the rarities. None if nothing can be said."""
        if optimum is None:
            return None
        prices = _Prices.of(optimum)
        charges, levels = self._charges(region, prices)
        allowance = -int(levels.sum())
        for row in np.flatnonzero(prices.weights).tolist():
            allowance -= -int(prices.weights[row]) * region.slacks[row] >> self._entries.scale_bits[row]
        uncharged = self._laws.advantages(prices.potential, prices.kappa) + allowance
        advantages = uncharged - (charges * region.rarity >> RARITY_BITS)
        largest = int(advantages.max(where=region.playable, initial=-1))

        kappa = int(prices.kappa[0])
        closed = largest < 0 or (largest == 0 and kappa > 0)
        if closed or _tighten(region, uncharged, charges, largest):
            step = self._step("close" if closed else "tighten", prices, levels)
            self._tree.record(step, len(prices.potential) + len(prices.weights) + 2 * len(levels))
        ceiling = self._tree.goal.beta + fmpq(largest, kappa) * self._laws.reward_scale if kappa else None
        return Relaxed(optimum, closed, ceiling, uncharged)

    def _charges(self, region: Region, prices: _Prices) -> tuple[Words, Words]:
        """At most the weighted excess of each option, less its pair's level, which leaves each link its price."""
        entries = self._entries
        charges = np.zeros(len(region.viable), np.int64)
        np.subtract.at(
            charges, entries.options, times_rounded_up(-region.shares, prices.weights[entries.rows])
        )
        if not entries.linked_pairs:
            return charges, charges[:0]
        spare = charges[entries.linked] - prices.links
        viable = region.viable[entries.linked]
        levels = np.minimum.reduceat(np.where(viable, spare, spare.max()), entries.linked_starts[:-1])
        charges[entries.linked] -= np.repeat(levels, np.diff(entries.linked_starts))
        return charges, levels

    def _step(self, kind: str, prices: _Prices, levels: Words) -> list[Any]:
        entries = self._entries
        weights = zip(prices.weights.tolist(), entries.scale_bits, strict=True)
        multipliers = [weight and fmpq(weight, 2**bits) for weight, bits in weights]
        by_pair = zip(entries.linked_pairs, levels.tolist(), strict=True)
        kappa = int(prices.kappa[0]) / self._laws.reward_scale
        return [
            kind,
            prices.potential.tolist(),
            kappa,
            multipliers,
            [[x, level] for x, level in by_pair if level],
        ]


def _tighten(region: Region, uncharged: Words, charges: Words, largest: int) -> bool:
    """Adopt the rarities that grow by over a 32nd; say whether any did."""
    room = largest - charges
    needed = (largest - uncharged) * RARITY_UNIT
    options = region.straining[(region.playable & (needed > room * region.rarity))[region.straining]]
    room = room[options]
    rarity = np.where(room > 0, np.minimum(needed[options] // np.maximum(room, 1), MOST_RARITY), MOST_RARITY)
    grown = rarity * 32 > region.rarity[options] * 33
    region.rarity[options[grown]] = rarity[grown]
    return bool(grown.any())

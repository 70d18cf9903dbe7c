"""The occupation-measure relaxation of a node, solved in floating point and confirmed in integers.

A member above β has an invariant probability measure y on its options with Σ y·(m − β) > 0. If option j is
played at most 1/rarity(j) of the time, each row gives Σ y·rarity·excess ≤ slack. So for any potential h and
multipliers κ, λ ≥ 0, the advantages

    e = κ·(m − β) + Ph − h − Σ λ·(rarity·excess − slack)

have Σ y·e ≥ 0, strictly if κ > 0. If none is positive the node is closed. Otherwise, with E the largest,
y(j) ≤ E/(E − e(j)): options become rarer, which tightens the rows for the next round.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from kpreduce.exact.numbers import ONE, power_of_two_near
from kpreduce.solvers.linear_programme import INFINITY, Floats, LinearProgramme
from kpreduce.solvers.tree import Node, Tree

# Rarities are whole multiples of 1/RARITY_UNIT, as the certificate format lays down.
RARITY_UNIT = 2**20
_MOST_RARITY = 2**12 * RARITY_UNIT
_FIXED_POINT = 2**64
_PRICE_UNIT = 2**36
_OVERDRAFT_PENALTY = 100.0

Integers = NDArray[np.object_]


@dataclass
class Region:
    """One node as arrays over the options."""

    viable: NDArray[np.bool_]
    rarity: NDArray[np.int64]
    slacks: list[int]
    # For each row, the options that add to it, and by how much.
    adding: list[NDArray[np.intp]]
    excess: list[Integers]
    # The same as a share of the row's scale, by row and option.
    shares: Floats


@dataclass(frozen=True)
class Relaxed:
    """An LP solution. ``ceiling`` is proved if the objective was the gain, and ``closed`` always is."""

    occupation: Floats
    value: float
    closed: bool
    ceiling: fmpq | None


class OccupationBound:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        options, beta = tree.goal.options, tree.goal.beta
        self._count = len(options.rows)
        self._states = states = len(options.family.reference.states)
        self._state_of = np.array(options.state_of)
        self._offered = np.zeros(self._count, bool)
        self._offered[[o for choices in options.by_state(options.domains) for o in choices]] = True
        surpluses = [mean - beta for mean in options.means]
        self._reward_scale = power_of_two_near(max(map(abs, surpluses)) or ONE)
        self._rewards = _rounded_up([surplus / self._reward_scale for surplus in surpluses])
        self._probabilities = _rounded_up([p for row in options.rows for p in row.values()])
        self._targets = np.array([target for row in options.rows for target in row])
        self._starts = np.cumsum([0, *map(len, options.rows[:-1])])
        self._scales = [1 << max(slack, 1).bit_length() for slack in tree.slacks(tree.root)]

        rewards = (self._rewards / _FIXED_POINT).astype(float)
        self._gain_row, self._first_row = states + 1, states + 2
        columns = []
        for state, row, reward in zip(options.state_of, options.rows, rewards.tolist(), strict=True):
            column = {target: -float(p) for target, p in row.items()}
            columns.append(
                {**column, state: column.get(state, 0.0) + 1, states: 1.0, self._gain_row: -reward}
            )
        # Overdrafts keep the LP feasible, so that it always has prices.
        overdrafts = [{row: -1.0} for row in range(self._gain_row, self._first_row + len(tree.rows))]
        limits = [(0.0, 0.0)] * states + [(1.0, 1.0)] + [(-INFINITY, INFINITY)] * len(overdrafts)
        self._programme = LinearProgramme(columns + overdrafts, limits)
        self._penalties = np.full(len(overdrafts), -_OVERDRAFT_PENALTY)
        self._gain_objective = rewards
        self._loaded_rows = np.zeros((len(tree.rows), self._count))
        self._loaded_viable = np.ones(self._count, bool)

    def region(self, node: Node) -> Region:
        root, slacks = self._tree.root.domains, self._tree.slacks(node)
        viable = self._offered.copy()
        viable[
            [
                o
                for pair, domain in node.domains.items()
                if domain is not root[pair]
                for o in root[pair]
                if o not in domain
            ]
        ] = False
        adding = [np.fromiter(excess, np.intp) for excess in node.excess]
        excess = [np.fromiter(amounts.values(), object) for amounts in node.excess]
        shares = np.zeros_like(self._loaded_rows)
        for i, slack in enumerate(slacks):
            fits = excess[i] <= slack
            viable[adding[i][~fits]] = False
            adding[i], excess[i] = adding[i][fits], excess[i][fits]
            shares[i, adding[i]] = excess[i] / self._scales[i]
        rarity = np.full(self._count, RARITY_UNIT) if node.rarity is None else node.rarity.copy()
        return Region(viable, rarity, slacks, adding, excess, shares)

    def relax(self, region: Region, visits_of: int | None = None) -> Relaxed | None:
        """Maximise the gain, or the visits of one option; record the step and update the rarities."""
        self._load(region)
        objective = self._gain_objective
        if visits_of is not None:
            objective = np.zeros(self._count)
            objective[visits_of] = 1
        self._programme.highs.changeRowBounds(self._gain_row, -INFINITY, INFINITY if visits_of is None else 0)
        deadline = self._tree.goal.deadline
        solved = self._programme.maximise(np.append(objective, self._penalties), deadline.remaining())
        deadline.check()
        if solved is None or not region.viable.any():
            return None
        occupation, prices = solved[0][: self._count], solved[1]
        prices[self._gain_row] += visits_of is None
        closed, ceiling = self._confirm(region, prices)
        return Relaxed(occupation, float(objective @ occupation), closed, ceiling)

    def _load(self, region: Region) -> None:
        highs = self._programme.highs
        switched = np.flatnonzero(region.viable != self._loaded_viable).astype(np.int32)
        upper = np.where(region.viable[switched], INFINITY, 0.0)
        highs.changeColsBounds(len(switched), switched, np.zeros(len(switched)), upper)
        self._loaded_viable = region.viable
        wanted = region.shares * (region.rarity / RARITY_UNIT)
        rows, columns = np.nonzero((wanted != self._loaded_rows) & region.viable)
        self._loaded_rows[rows, columns] = entries = wanted[rows, columns]
        for row, column, entry in zip(rows.tolist(), columns.tolist(), entries.tolist(), strict=True):
            highs.changeCoeff(self._first_row + row, column, entry)
        for i, (slack, scale) in enumerate(zip(region.slacks, self._scales, strict=True)):
            highs.changeRowBounds(self._first_row + i, -INFINITY, slack / scale)

    def _confirm(self, region: Region, prices: Floats) -> tuple[bool, fmpq | None]:
        """Bound every advantage from above, in Python integers, for the rounded prices."""
        whole = np.array([round(price * _PRICE_UNIT) for price in prices.tolist()], object)
        # Probabilities are rounded up, which is safe on a potential that is nowhere negative.
        potential = whole[: self._states] - whole[: self._states].min()
        kappa, *lambdas = (max(0, price) for price in whole[self._gain_row :])
        advantages = np.add.reduceat(self._probabilities * potential[self._targets], self._starts)
        advantages += kappa * self._rewards - (potential * _FIXED_POINT)[self._state_of]
        allowance = 0
        for i, multiplier in enumerate(lambdas):
            if multiplier:
                price, adding = multiplier * _FIXED_POINT, region.adding[i]
                allowance -= -price * region.slacks[i] // self._scales[i]
                strain = region.excess[i] * region.rarity[adding].astype(object)
                advantages[adding] -= strain * price // (self._scales[i] * RARITY_UNIT)
        largest = advantages[region.viable].max() + allowance
        closed = largest < 0 or (largest == 0 and kappa > 0)
        if closed or self._tighten(region, advantages, allowance, largest):
            weights = [
                fmpq(multiplier, scale) for multiplier, scale in zip(lambdas, self._scales, strict=True)
            ]
            step: list[Any] = [
                "close" if closed else "tighten",
                potential.tolist(),
                kappa / self._reward_scale,
                weights,
            ]
            self._tree.record(step, self._states)
        ceiling = (
            self._tree.goal.beta + fmpq(largest, kappa * _FIXED_POINT) * self._reward_scale if kappa else None
        )
        return closed, ceiling

    def _tighten(self, region: Region, advantages: Integers, allowance: int, largest: int) -> bool:
        """Adopt the rarities that grow by enough to matter; say whether any did."""
        costly = np.flatnonzero(region.viable & region.shares.any(axis=0))
        largest = max(largest, 1)
        rarity = np.minimum((largest - allowance - advantages[costly]) * RARITY_UNIT // largest, _MOST_RARITY)
        grown = rarity.astype(np.int64) * 32 > region.rarity[costly] * 33
        region.rarity[costly[grown]] = rarity[grown]
        return bool(grown.any())


def _rounded_up(values: list[fmpq]) -> Integers:
    return np.array([int((value * _FIXED_POINT).ceil()) for value in values], object)

"""The floating-point side of the occupation-measure bound: one HiGHS model that follows the search.

Column y(j) is how often option j is played, and it pays rarity·y(j) of what the option adds to each row. The options
of a linked pair pay through columns z(j) ≥ rarity·y(j) instead, which sum to 1.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kpreduce.solvers.engine.general.fixed_point import FRACTION_BITS, FixedPointLaws
from kpreduce.solvers.engine.general.region import RARITY_UNIT, Entries, Region
from kpreduce.solvers.goal import Goal
from kpreduce.solvers.linear_programme import INFINITY, Floats, LinearProgramme

# Overdrafts keep the LP feasible, so that it always has prices.
_OVERDRAFT_PENALTY = 100.0
_FRACTION = 2.0**-FRACTION_BITS


@dataclass(frozen=True)
class Optimum:
    """Values by option, and prices by state, by row (the gain first) and by linked option."""

    surplus: float
    played: Floats
    taken: Floats
    potential: Floats
    row_prices: Floats
    link_prices: Floats


class OccupationProgramme:
    def __init__(self, goal: Goal, laws: FixedPointLaws, entries: Entries) -> None:
        self._goal = goal
        self._entries = entries
        self._rewards = laws.surpluses * _FRACTION
        self._states = states = len(goal.options.pairs_at)
        self._count = count = len(self._rewards)
        links = np.arange(len(entries.linked))

        # The rows are the flows, the total, the gain, the budget and side constraints, the links and the pairs.
        self._gain_row = states + 1
        self._budget_row = states + 2
        self._first_link = first_link = self._budget_row + len(entries.scale_bits)
        sum_rows = first_link + len(links) + np.searchsorted(entries.linked_starts[1:], links, "right")
        takes = [{first_link + link: -1.0, row: 1.0} for link, row in enumerate(sum_rows.tolist())]
        overdrafts = [{row: -1.0} for row in range(self._gain_row, first_link)]
        limits = [(0.0, 0.0)] * states + [(1.0, 1.0), (-INFINITY, INFINITY)]
        limits += [(-INFINITY, 0.0)] * (len(entries.scale_bits) + len(links))
        limits += [(1.0, 1.0)] * len(entries.linked_pairs)
        self._programme = LinearProgramme([*self._plays(laws), *takes, *overdrafts], limits)
        self._other_costs = np.array([0.0] * len(links) + [-_OVERDRAFT_PENALTY] * len(overdrafts))

        # The coefficients that change from node to node are those of the entries, and then of the links.
        paying_column = np.arange(count)
        paying_column[entries.linked] = count + links
        self._paid_by_play = paying_column[entries.options] < count
        self._moving_rows = np.append(self._budget_row + entries.rows, first_link + links)
        self._moving_columns = np.append(paying_column[entries.options], entries.linked)
        self._coefficients = np.zeros(len(self._moving_rows))
        self._open = np.ones(count + len(links), bool)
        self._slacks = [0] * len(entries.scale_bits)

    def _plays(self, laws: FixedPointLaws) -> list[dict[int, float]]:
        inflows = list(zip(laws.targets.tolist(), (laws.probabilities * -_FRACTION).tolist(), strict=True))
        spans = pairwise(laws.starts.tolist())
        columns = [dict(inflows[start:end]) for start, end in spans]
        rewards = self._rewards.tolist()
        for column, state, reward in zip(columns, self._goal.options.state_of, rewards, strict=True):
            column[state] = column.get(state, 0.0) + 1
            column[self._states] = 1.0
            column[self._gain_row] = -reward
        return columns

    def maximise(self, region: Region, visits_of: int | None) -> Optimum | None:
        """Maximise the gain or, with the gain at least β, the visits of one option."""
        self._load(region)
        objective = self._rewards if visits_of is None else np.arange(self._count) == visits_of
        self._programme.highs.changeRowBounds(self._gain_row, -INFINITY, INFINITY if visits_of is None else 0)
        deadline = self._goal.deadline
        solved = self._programme.maximise(np.append(objective, self._other_costs), deadline.remaining())
        deadline.check()
        if solved is None:
            return None
        values, prices = solved
        prices[self._gain_row] += visits_of is None
        linked = self._entries.linked
        played = values[: self._count]
        taken = np.zeros(self._count)
        taken[linked] = values[self._count : self._count + len(linked)]
        row_prices = np.maximum(prices[self._gain_row : self._first_link], 0)
        link_prices = np.maximum(prices[self._first_link : self._first_link + len(linked)], 0)
        surplus = float(played @ self._rewards)
        return Optimum(surplus, played, taken, prices[: self._states], row_prices, link_prices)

    def _load(self, region: Region) -> None:
        highs = self._programme.highs
        entries = self._entries
        now_open = np.append(region.playable, region.viable[entries.linked])
        switched = np.flatnonzero(now_open != self._open).astype(np.int32)
        if len(switched):
            upper = np.where(now_open[switched], INFINITY, 0.0)
            highs.changeColsBounds(len(switched), switched, np.zeros(len(switched)), upper)
            self._open = now_open

        rarity = region.rarity / RARITY_UNIT
        payments = region.shares * _FRACTION * np.where(self._paid_by_play, rarity[entries.options], 1)
        coefficients = np.append(payments, rarity[entries.linked])
        changed = np.flatnonzero((coefficients != self._coefficients) & now_open[self._moving_columns])
        self._coefficients[changed] = coefficients[changed]
        places = self._moving_rows[changed].tolist(), self._moving_columns[changed].tolist()
        for row, column, coefficient in zip(*places, coefficients[changed].tolist(), strict=True):
            highs.changeCoeff(row, column, coefficient)

        if region.slacks != self._slacks:
            for row, slack in enumerate(region.slacks):
                if slack != self._slacks[row]:
                    limit = slack / 2 ** entries.scale_bits[row]
                    highs.changeRowBounds(self._budget_row + row, -INFINITY, limit)
            self._slacks = region.slacks

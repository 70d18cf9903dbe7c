"""The cheapest exploration measure against finitely many confusing models, in exact arithmetic.

    minimise Σ μ·Δ  over μ invariant in the minor M/X★,  with Σ μ·KL ≥ 1 for each model

Every invariant measure mixes those of single policies, so the LP is kept over a few of them. Its dual prices
turn the search for a better one into an average-reward problem, whose potential proves the lower bound.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from flint import fmpq

from kpreduce.exact.logs import LogSum
from kpreduce.exact.numbers import ONE, ZERO, rounded_down
from kpreduce.exact.simplex import PackingProgramme
from kpreduce.limits import Deadline
from kpreduce.mdp.chains import Chain
from kpreduce.mdp.model import MDP, Row, contracted_row, merged_row
from kpreduce.mdp.optimal import solve_bellman

FIRST_PRECISION = 64
# From here on rational informations are kept whole, so that an exact tie can be met.
_TIE_PRECISION = 256

Divergences = Mapping[int, LogSum]


@dataclass(frozen=True)
class Plan:
    """A measure that is informative enough for every model, and a proof that none costs less than ``lower``.

    The proof is Σ multiplier·KL(x) + p(x)·potential − potential(s) ≤ Δ(x) at each pair; ``lower`` sums the
    multipliers.
    """

    measure: list[fmpq]
    cost: fmpq
    multipliers: dict[int, fmpq]
    potential: list[fmpq]

    @property
    def lower(self) -> fmpq:
        return sum(self.multipliers.values(), ZERO)


class Exploration:
    """``minor_state`` merges states; merging them all drops the navigation constraints."""

    def __init__(
        self, mdp: MDP, gaps: Sequence[fmpq], minor_state: Sequence[int], deadline: Deadline
    ) -> None:
        self._gaps, self._minor_state, self._deadline = gaps, minor_state, deadline
        self._pairs_at: list[list[int]] = [[] for _ in range(max(minor_state) + 1)]
        self._rows: list[Row] = []
        for pair, (state, row) in enumerate(zip(mdp.state_of, mdp.rows, strict=True)):
            self._pairs_at[minor_state[state]].append(pair)
            self._rows.append(contracted_row(row, minor_state))
        self._models: list[Divergences] = []
        self._upper_divergences: list[dict[int, fmpq]] = []
        self._columns: list[dict[int, fmpq]] = []
        self._policy: list[int] | None = None
        self._programme = PackingProgramme()
        self.precision = FIRST_PRECISION

    def add_model(self, divergences: Divergences) -> None:
        """Add a confusing model, by its divergence at each pair where it differs."""
        if not self._columns:
            self._add_column(self._uniform_play())
        entries = [self._information(column, divergences) for column in self._columns]
        self._programme.add_variable(entries, self._deadline)
        self._models.append(divergences)
        self._upper_divergences.append({x: kl.enclosure(self.precision)[1] for x, kl in divergences.items()})

    def refine(self) -> None:
        """Start again from the same measures and models, with four times the precision."""
        columns, models = self._columns, self._models
        self._columns, self._models, self._upper_divergences = [], [], []
        self._programme = PackingProgramme()
        self.precision *= 4
        for column in columns:
            self._add_column(column)
        for divergences in models:
            self.add_model(divergences)

    def plan(self) -> Plan:
        # Shrinking the multipliers by more than all rounding keeps known measures from coming back.
        shrink = ONE - fmpq(16, 2**self.precision)
        while True:
            multipliers = {
                i: rounded_down(y * shrink, self.precision) for i, y in self._programme.solution().items()
            }
            if not multipliers:
                potential = [ZERO] * len(self._pairs_at)
                break
            profits = [-gap for gap in self._gaps]
            for i, multiplier in multipliers.items():
                for pair, divergence in self._upper_divergences[i].items():
                    profits[pair] += multiplier * divergence
            best = solve_bellman(self._pairs_at, self._rows, profits, self._deadline, self._policy)
            self._policy, potential = best.policy, best.potential
            if best.gain <= 0:
                break
            self._add_column(best.occupation)
        measure = [ZERO] * len(self._gaps)
        for k, weight in self._weights().items():
            for pair, mass in self._columns[k].items():
                measure[pair] += weight * mass
        cost = sum((mass * gap for mass, gap in zip(measure, self._gaps, strict=True) if gap), ZERO)
        return Plan(measure, cost, multipliers, [potential[merged] for merged in self._minor_state])

    def _weights(self) -> dict[int, fmpq]:
        prices = self._programme.prices()
        return {k: -self._shortened(-price) for k, price in prices.items()}

    def _shortened(self, value: fmpq) -> fmpq:
        return value if self.precision >= _TIE_PRECISION else rounded_down(value, self.precision)

    def _add_column(self, column: dict[int, fmpq]) -> None:
        cost = sum((mass * self._gaps[pair] for pair, mass in column.items()), ZERO)
        entries = [self._information(column, divergences) for divergences in self._models]
        self._programme.add_constraint(entries, -self._shortened(-cost), self._deadline)
        self._columns.append(column)

    def _information(self, column: Mapping[int, fmpq], divergences: Divergences) -> fmpq:
        """At most the information of a model under a measure."""
        exact = LogSum.combination((column.get(pair, ZERO), kl) for pair, kl in divergences.items())
        return self._shortened(exact.enclosure(self.precision)[0])

    def _uniform_play(self) -> dict[int, fmpq]:
        """An invariant measure that is positive everywhere, so that it sees every model."""
        rows = [
            merged_row([(target, p / len(pairs)) for pair in pairs for target, p in self._rows[pair].items()])
            for pairs in self._pairs_at
        ]
        [visits] = Chain(rows, self._deadline).invariant_measures
        return {pair: visits[s] / len(pairs) for s, pairs in enumerate(self._pairs_at) for pair in pairs}

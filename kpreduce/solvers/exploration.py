"""The cheapest exploration measure against the confusing members, by cutting planes in exact arithmetic.

    minimise Σ μ·Δ  over μ invariant in the minor M/X★,  with Σ μ·KL ≥ 1 for each model

Every invariant measure mixes those of single policies, so the LP is kept over a few of them. Its dual prices
turn the search for a better one into an average-reward problem, whose potential proves the lower bound.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from flint import fmpq

from kpreduce.encoding.query import Candidates
from kpreduce.exact.logs import LogSum
from kpreduce.exact.numbers import ONE, ZERO, rational, rounded_down
from kpreduce.exact.simplex import PackingProgramme
from kpreduce.limits import Deadline
from kpreduce.mdp.chains import Chain
from kpreduce.mdp.minor import contract, measure_cost
from kpreduce.mdp.model import MDP, merged_row
from kpreduce.mdp.optimal import solve_bellman
from kpreduce.solvers.goal import Member
from kpreduce.solvers.member_search import MemberSearch, SearchResult

FIRST_PRECISION = 64
# From here on rational informations are kept whole, so that an exact tie can be met.
_TIE_PRECISION = 256
# Beyond the digits of ρ itself, this many bits must agree before K(M) is taken for a tie that has no proof.
_TIE_BITS = 1024

Divergences = Mapping[int, LogSum]


@dataclass(frozen=True)
class ExplorationPlan:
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


class ExplorationProgramme:
    """The LP over the models added so far. If ``minor_state`` merges all states, no flow need balance."""

    def __init__(
        self, mdp: MDP, gaps: Sequence[fmpq], minor_state: Sequence[int], deadline: Deadline
    ) -> None:
        self._gaps = gaps
        self._minor_state = minor_state
        self._deadline = deadline
        _, self._rows, self._pairs_at = contract(mdp.state_of, mdp.rows, minor_state)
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
        self._deadline.check()
        entries = [self._information(column, divergences) for column in self._columns]
        self._programme.add_variable(entries, self._deadline)
        self._models.append(divergences)
        self._upper_divergences.append({x: kl.enclosure(self.precision)[1] for x, kl in divergences.items()})

    def refine(self) -> None:
        """Start again from the same measures and models, with four times the precision."""
        columns, models = self._columns, self._models
        self._columns = []
        self._models = []
        self._upper_divergences = []
        self._programme = PackingProgramme()
        self.precision *= 4
        for column in columns:
            self._add_column(column)
        for divergences in models:
            self.add_model(divergences)

    def plan(self) -> ExplorationPlan:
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
            self._policy = best.policy
            potential = best.potential
            if best.gain <= 0:
                break
            self._add_column(best.occupation)
        measure = [ZERO] * len(self._gaps)
        for k, weight in self._weights().items():
            for pair, mass in self._columns[k].items():
                measure[pair] += weight * mass
        cost = measure_cost(self._gaps, measure)
        return ExplorationPlan(
            measure, cost, multipliers, [potential[merged] for merged in self._minor_state]
        )

    def _weights(self) -> dict[int, fmpq]:
        prices = self._programme.prices()
        return {k: -self._shortened(-price) for k, price in prices.items()}

    def _shortened(self, value: fmpq) -> fmpq:
        return value if self.precision >= _TIE_PRECISION else rounded_down(value, self.precision)

    def _add_column(self, column: dict[int, fmpq]) -> None:
        cost = measure_cost(self._gaps, column)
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


class MemberCuts:
    """The confusing members met so far, and the ``plan``: the cheapest measure that is informative about them."""

    def __init__(self, candidates: Candidates, navigation: bool = True) -> None:
        assert candidates.play is not None
        mdp = candidates.family.reference
        gaps = candidates.play.gaps
        minor_state = candidates.play.minor_state
        if not navigation:
            from kpreduce.mdp.bias import bias_optimum

            # With no flow to balance, it matters which solution of the Bellman equations gives the gaps.
            gaps = [rational(gap) for gap in bias_optimum(mdp, candidates.deadline).gaps]
            minor_state = [0] * len(minor_state)
        self._options = candidates.layout.options
        self._programme = ExplorationProgramme(mdp, gaps, minor_state, candidates.deadline)
        self.members: list[Member] = []
        self.plan = self._programme.plan()

    def add(self, member: Member) -> None:
        options = self._options
        self.members.append(member)
        self._programme.add_model({options.pair_of[o]: options.divergences[o] for o in member.taken})
        self.plan = self._programme.plan()

    def binding(self) -> tuple[tuple[str, ...], ...]:
        return tuple(self._options.names(self.members[i].taken) for i in sorted(self.plan.multipliers))

    def settle(self, rho: fmpq, search: MemberSearch) -> tuple[Sequence[fmpq], SearchResult] | None:
        """A measure under which ``search`` finds no violating member, or None once K(M) > ρ is proved.

        The measure costs more than ρ only if K(M) ties with ρ as far as it was computed.
        """
        while self.plan.lower <= rho:
            measure, cost = self.plan.measure, self.plan.cost
            if cost > rho and self._programme.precision < _TIE_BITS + 4 * rho.height_bits():
                self._programme.refine()
                self.plan = self._programme.plan()
                continue
            if 0 < cost < rho:
                # Spending all of ρ leaves the search the most room.
                factor = rho / cost
                measure = [mass * factor for mass in measure]
            result = search.find_violating_member(measure).complete()
            if result.member is None:
                return measure, result
            self.add(result.member)
        return None

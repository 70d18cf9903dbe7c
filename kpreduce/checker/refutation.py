"""Replaying a proof that no member has information below α and gain above β.

The steps walk a binary tree in order. Each case narrows the options that the pairs may take, and must be closed.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from flint import fmpq

from kpreduce.checker.advantages import Advantages, Excess, Play, Prices, weighted_sum
from kpreduce.checker.basics import (
    Invalid,
    Laws,
    couples,
    index,
    integer,
    listed,
    numbers,
    part,
    require,
    total,
)
from kpreduce.checker.knapsack import refutes
from kpreduce.checker.laps import lap_values
from kpreduce.exact.logs import NOTHING, LogSum
from kpreduce.exact.numbers import ZERO, rational
from kpreduce.limits import Deadline

_ARGUMENTS = {"take": 1, "skip": 1, "row": 1, "spent": 0, "knapsack": 2, "close": 4, "tighten": 4}


class Row(NamedTuple):
    coefficients: Mapping[int, int]
    limit: int


@dataclass
class Case:
    """The members that take, at each pair, an option of its domain.

    ``rows`` are the rows as they stand in this case, and ``takeable`` the options that alone break none of them.
    """

    domains: dict[int, list[int]]
    rows: list[Excess]
    takeable: set[int]
    play: Play


class Refutation:
    def __init__(
        self, laws: Laws, measure: Sequence[fmpq], alpha: fmpq, beta: fmpq, deadline: Deadline
    ) -> None:
        self._laws = laws
        self._measure = measure
        self._alpha = alpha
        self._beta = beta
        self._deadline = deadline
        self._domains: dict[int, list[int]] = {}
        for option in laws.divergence:
            self._domains.setdefault(laws.pair[option], [laws.pair[option]]).append(option)
        self._options = [*range(laws.pairs), *laws.divergence]
        self._rows: list[Row] = []
        self._lap_groups: list[list[int]] = []
        self._lap_row: Row | None = None

    def replay(self, evidence: Any) -> None:
        self._read_rows(evidence)
        open_cases = [self._first_case()]
        for step in listed(evidence, "steps"):
            self._deadline.check()
            require(isinstance(step, list) and step, "a step is not a list that begins with its kind")
            kind, *arguments = step
            require(isinstance(kind, str) and kind in _ARGUMENTS, "a step is of no known kind")
            require(len(arguments) == _ARGUMENTS[kind], f"a '{kind}' step has the wrong number of entries")
            require(open_cases, "there are steps after the last case is closed")
            open_cases += self._step(open_cases.pop(), kind, arguments)
        require(not open_cases, "a case is left open")

    def _read_rows(self, evidence: Any) -> None:
        laws = self._laws
        self._deadline.check()
        costs = [
            {o: laws.information(self._measure, [o]) for o in domain} for domain in self._domains.values()
        ]
        self._rows = [_implied_row(costs, self._alpha, part(evidence, "budget"))]
        for terms, at_least, at_most in laws.family.constraints:
            if at_most is not None:
                self._rows.append(Row({laws.pairs + k: term for k, term in terms.items()}, at_most))
            if at_least is not None:
                self._rows.append(Row({laws.pairs + k: -term for k, term in terms.items()}, -at_least))
        if "laps" in evidence:
            self._deadline.check()
            values = lap_values(
                laws, self._options, part(evidence["laps"], "visits"), self._beta, self._deadline
            )
            losses = [{o: LogSum(-value, {}) for o, value in group.items()} for group in values]
            self._lap_groups = [list(group) for group in values]
            self._lap_row = _implied_row(losses, ZERO, evidence["laps"])

    def _step(self, case: Case, kind: str, arguments: list[Any]) -> list[Case]:
        """The cases that are left of ``case``, the next one last."""
        if kind in ("take", "skip"):
            option = index(arguments[0], len(self._laws.pair))
            pair = self._laws.pair[option]
            require(pair in case.domains, "a split is on a pair that has no choice")
            rest = [other for other in case.domains[pair] if other != option]
            require(0 < len(rest) < len(case.domains[pair]), "a split does not divide its case")
            parts = (rest, [option]) if kind == "take" else ([option], rest)
            return [self._part(case, pair, domain) for domain in parts]
        if kind == "row":
            require(
                case.rows[index(arguments[0], len(case.rows))].slack < 0, "a row said to be broken can be met"
            )
        elif kind == "spent":
            fixed = [domain[0] for domain in case.domains.values() if len(domain) == 1]
            require(
                not self._laws.information(self._measure, fixed).below(self._alpha), "the budget is not spent"
            )
        elif kind == "knapsack":
            self._close_by_knapsack(case, *arguments)
        elif kind == "close":
            self._advantages.close(self._prices(*arguments), case.rows, case.takeable, case.play)
        else:
            case.play = self._advantages.tighten(
                self._prices(*arguments), case.rows, case.takeable, case.play
            )
            return [case]
        return []

    def _first_case(self) -> Case:
        rows = [self._excess(row, self._domains) for row in self._rows]
        takeable = set(self._options) - _unaffordable(rows)
        laws = self._laws
        loops = (o for o in takeable if len(laws.row[o]) == 1 and laws.state[o] in laws.row[o])
        # Play of a loop that earns at most β can be taken out of the measure, which stays above β.
        idle = {o for o in loops if laws.mean[o] <= self._beta}
        return Case(self._domains, rows, takeable, Play(takeable - idle, {}))

    def _part(self, case: Case, pair: int, domain: list[int]) -> Case:
        """The part of a case in which one pair keeps only these options."""
        domains = {**case.domains, pair: domain}
        rows = [
            excess if row.coefficients.keys().isdisjoint(case.domains[pair]) else self._excess(row, domains)
            for row, excess in zip(self._rows, case.rows, strict=True)
        ]
        dropped = set(case.domains[pair]) - set(domain)
        takeable = case.takeable - dropped - _unaffordable(rows)
        return Case(domains, rows, takeable, Play(case.play.options & takeable, case.play.rarity))

    def _excess(self, row: Row, domains: Mapping[int, Sequence[int]]) -> Excess:
        slack = row.limit
        excess: dict[int, int] = {}
        for pair in {self._laws.pair[o] for o in row.coefficients} & domains.keys():
            amounts = [row.coefficients.get(option, 0) for option in domains[pair]]
            least = min(amounts)
            slack -= least
            for option, amount in zip(domains[pair], amounts, strict=True):
                if amount > least:
                    excess[option] = amount - least
        return Excess(excess, slack)

    def _close_by_knapsack(self, case: Case, multipliers: Any, argument: Any) -> None:
        if self._lap_row is None:
            raise Invalid("a knapsack step needs laps")
        charges, allowance = weighted_sum(case.rows, numbers(multipliers, len(case.rows)))
        pair_of = self._laws.pair
        groups = [[o for o in group if o in case.domains.get(pair_of[o], (o,))] for group in self._lap_groups]
        weights = [[integer(charges.get(o, 0)) for o in group] for group in groups]
        values = [[-self._lap_row.coefficients.get(o, 0) for o in group] for group in groups]
        refuted = refutes(weights, values, integer(allowance), -self._lap_row.limit, argument, self._deadline)
        require(refuted, "the knapsack argument fails")

    @cached_property
    def _advantages(self) -> Advantages:
        return Advantages(self._laws, self._beta)

    def _prices(self, potential: Any, kappa: Any, multipliers: Any, levels: Any) -> Prices:
        laws = self._laws
        by_pair = {index(pair, laws.pairs): rational(amount) for pair, amount in couples(levels, "levels")}
        return Prices(
            numbers(potential, laws.states), rational(kappa), numbers(multipliers, len(self._rows)), by_pair
        )


def _unaffordable(rows: Iterable[Excess]) -> set[int]:
    return {option for amounts, slack in rows for option, amount in amounts.items() if amount > slack}


def _implied_row(groups: Sequence[Mapping[int, LogSum]], bound: fmpq, evidence: Any) -> Row:
    """An integer row that holds whenever one term from each group sums to less than ``bound``."""
    unit = rational(part(evidence, "unit"))
    require(unit > 0, "a unit is not positive")
    coefficients = couples(part(evidence, "coefficients"), "coefficients")
    claimed = {integer(option): integer(whole) for option, whole in coefficients}
    row = Row(
        {o: claimed[o] for group in groups for o in group if o in claimed}, integer(part(evidence, "limit"))
    )
    least_residues = []
    for group in groups:
        least = NOTHING
        for position, (option, term) in enumerate(group.items()):
            residue = LogSum(term.constant - unit * row.coefficients.get(option, 0), term.logs)
            if position == 0 or residue.below(least):
                least = residue
        least_residues.append(least)
    require(not total(least_residues).below(bound - unit * (row.limit + 1)), "an integer row does not follow")
    return row

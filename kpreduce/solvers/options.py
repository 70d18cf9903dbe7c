"""A family as the search sees it: each pair takes exactly one of its options.

Option x is the reference law of pair x, and option P + k is alternative k, where P is the number of pairs.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import NamedTuple

from flint import fmpq

from kpreduce.exact.logs import LogSum
from kpreduce.limits import Deadline
from kpreduce.mdp.model import contracted_row, expecting
from kpreduce.mdp.optimal import BellmanSolution, OptimalPlay, solve_bellman
from kpreduce.problems.family import Family

Domains = Mapping[int, Sequence[int]]


class Inequality(NamedTuple):
    """The coefficients of the options taken sum to at most ``limit``. A missing coefficient is 0."""

    coefficients: Mapping[int, int]
    limit: int

    def holds(self, taken: Iterable[int]) -> bool:
        return sum(self.coefficients.get(option, 0) for option in taken) <= self.limit


class Options:
    """The options of the members that equal the reference model on the ``frozen`` pairs."""

    def __init__(self, family: Family, frozen: Collection[int] = ()) -> None:
        self.family = family
        # Set on a view in the minor. Members are always evaluated in the model itself.
        self.uncontracted: Options | None = None
        mdp, alternatives = family.reference, family.alternatives
        self.first_alternative = first = len(mdp.rows)
        self.pair_of = [*range(first), *(alternative.pair for alternative in alternatives)]
        self.pairs_at: Sequence[Sequence[int]] = mdp.pairs_at
        self.state_of = [mdp.state_of[pair] for pair in self.pair_of]
        self.rows = [*mdp.rows, *(alternative.row for alternative in alternatives)]
        self.means = [*mdp.means, *(alternative.reward.mean for alternative in alternatives)]
        self.divergences: dict[int, LogSum] = {}
        # Only the pairs that have a choice are listed.
        self.domains: dict[int, list[int]] = {}
        for option, divergence in enumerate(family.divergences, first):
            pair = self.pair_of[option]
            if divergence is not None and not (pair in frozen and divergence.sign()):
                self.divergences[option] = divergence
                self.domains.setdefault(pair, [pair]).append(option)

    @property
    def original(self) -> "Options":
        return self.uncontracted or self

    @cached_property
    def constraints(self) -> list[Inequality]:
        """Each side constraint's upper limit, then its lower one."""
        rows = []
        for terms, at_least, at_most in self.family.constraints:
            for sign, limit in (1, at_most), (-1, at_least):
                if limit is not None:
                    numbered = {self.first_alternative + k: sign * term for k, term in terms.items()}
                    rows.append(
                        Inequality({o: c for o, c in numbered.items() if o in self.divergences}, sign * limit)
                    )
        return rows

    def in_minor(self, play: OptimalPlay) -> "Options":
        """The same options in M/X★, where a member's gain exceeds g★ exactly when it does in M.

        Rewards take in the change of potential, so moves within X★ earn g★ and become loops.
        """
        merged, potential = play.minor_state, play.solution.potential
        minor, expected = copy(self), expecting(potential)
        laws = zip(self.means, self.rows, self.state_of, strict=True)
        minor.means = [mean + expected(row) - potential[state] for mean, row, state in laws]
        minor.rows = [contracted_row(row, merged) for row in self.rows]
        minor.state_of = [merged[state] for state in self.state_of]
        pairs_at: list[list[int]] = [[] for _ in range(max(merged) + 1)]
        for pair in range(self.first_alternative):
            pairs_at[minor.state_of[pair]].append(pair)
        minor.pairs_at, minor.uncontracted = pairs_at, self
        return minor

    def by_state(self, domains: Domains) -> list[Sequence[int]]:
        offered: list[Sequence[int]] = list(self.pairs_at)
        for state in {self.state_of[pair] for pair in domains}:
            offered[state] = [
                option for pair in self.pairs_at[state] for option in domains.get(pair, (pair,))
            ]
        return offered

    def solve(self, domains: Domains, deadline: Deadline) -> BellmanSolution:
        """Optimal play in the MDP that offers, as actions, every option in ``domains``."""
        return solve_bellman(self.by_state(domains), self.rows, self.means, deadline)

    def costs(self, measure: Sequence[fmpq]) -> dict[int, LogSum]:
        """The information that each alternative adds under ``measure``, where it adds any."""
        return {
            option: divergence.times(mass)
            for option, divergence in self.divergences.items()
            if (mass := measure[self.pair_of[option]])
        }

    def names(self, taken: Iterable[int]) -> tuple[str, ...]:
        return self.family.names(option - self.first_alternative for option in taken)

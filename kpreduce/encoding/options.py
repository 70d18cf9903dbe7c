"""A family as a set of choices: each pair takes exactly one of its options.

Option x is the reference law of pair x, and option P + k is alternative k, where P is the number of pairs.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import NamedTuple

from flint import fmpq

from kpreduce.exact.logs import LogSum
from kpreduce.limits import Deadline
from kpreduce.mdp.minor import contract
from kpreduce.mdp.model import expecting
from kpreduce.mdp.optimal import BellmanSolution, OptimalPlay, greedy_policy, solve_bellman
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
            numbered = {self.first_alternative + k: term for k, term in terms.items()}
            allowed = {option: term for option, term in numbered.items() if option in self.divergences}
            if at_most is not None:
                rows.append(Inequality(allowed, at_most))
            if at_least is not None:
                rows.append(Inequality({option: -term for option, term in allowed.items()}, -at_least))
        return rows

    def in_minor(self, play: OptimalPlay) -> "Options":
        """The same options in M/X★, where a member's gain exceeds g★ exactly when it does in M.

        Rewards take in the change of potential, so moves within X★ earn g★ and become loops.
        """
        potential = play.solution.potential
        expected = expecting(potential)
        minor = copy(self)
        minor.uncontracted = self
        laws = zip(self.means, self.rows, self.state_of, strict=True)
        minor.means = [mean + expected(row) - potential[state] for mean, row, state in laws]
        pairs = range(self.first_alternative)
        minor.state_of, minor.rows, minor.pairs_at = contract(
            self.state_of, self.rows, play.minor_state, pairs
        )
        return minor

    def is_idle_loop(self, option: int, beta: fmpq) -> bool:
        """A loop that earns at most β adds nothing. Left in, it would let an LP dilute all other play and its cost."""
        return self.rows[option].keys() == {self.state_of[option]} and bool(self.means[option] <= beta)

    def by_state(self, domains: Domains) -> list[Sequence[int]]:
        offered: list[Sequence[int]] = list(self.pairs_at)
        for state in {self.state_of[pair] for pair in domains}:
            offered[state] = [
                option for pair in self.pairs_at[state] for option in domains.get(pair, (pair,))
            ]
        return offered

    def solve(self, domains: Domains, deadline: Deadline, likely: Collection[int] = ()) -> BellmanSolution:
        """Optimal play in the MDP that offers, as actions, every option in ``domains``. It tries ``likely`` first."""
        offered = self.by_state(domains)
        if not likely:
            return solve_bellman(offered, self.rows, self.means, deadline)
        start = greedy_policy(offered, self.means)
        for option in likely:
            if option in offered[self.state_of[option]]:
                start[self.state_of[option]] = option
        return solve_bellman(offered, self.rows, self.means, deadline, start)

    def costs(self, measure: Sequence[fmpq]) -> dict[int, LogSum]:
        """The information that each alternative adds under ``measure``, where it adds any."""
        return {
            option: divergence.times(mass)
            for option, divergence in self.divergences.items()
            if (mass := measure[self.pair_of[option]])
        }

    def names(self, taken: Iterable[int]) -> tuple[str, ...]:
        return self.family.names(option - self.first_alternative for option in taken)

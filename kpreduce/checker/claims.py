"""The simple claims of a certificate: optimal play in the reference model, a member, a measure, and multipliers."""

from collections.abc import Iterable, Sequence
from typing import Any

from flint import fmpq

from kpreduce.checker.basics import Laws, average, couples, index, listed, part, require, vector
from kpreduce.errors import quoted
from kpreduce.exact.logs import LogSum
from kpreduce.exact.numbers import ZERO, rational


class Optimum:
    """The reference model's optimal gain, gaps, X★ and minor, from a claimed solution of Bellman's equations."""

    def __init__(self, laws: Laws, evidence: Any) -> None:
        self._laws = laws
        states = laws.states
        self.gain = rational(part(evidence, "gain"))
        self._potential = h = vector(part(evidence, "potential"), states)
        self.gaps = [
            self.gain + h[laws.state[x]] - laws.mean[x] - average(laws.row[x], h) for x in range(laws.pairs)
        ]
        require(min(self.gaps) >= 0, "a gap is negative, so the optimal gain may be larger")
        # X★ is what stays of the pairs with no gap, when those that can leave their component are dropped.
        self.pairs = {x for x, gap in enumerate(self.gaps) if not gap}
        while True:
            successors: list[list[int]] = [[] for _ in range(states)]
            for x in self.pairs:
                successors[laws.state[x]] += laws.row[x]
            self.component = component = _strong_components(successors)
            leaving = {x for x in self.pairs for t in laws.row[x] if component[t] != component[laws.state[x]]}
            if not leaving:
                break
            self.pairs -= leaving
        require(self.pairs, "no policy attains the optimal gain that is claimed")

    def contract(self) -> None:
        """Move the laws into the minor. An invariant measure stays invariant, with the same average reward."""
        laws = self._laws
        h = self._potential
        number = {name: i for i, name in enumerate(dict.fromkeys(self.component))}
        for option, row in enumerate(laws.row):
            merged: dict[int, fmpq] = {}
            for target, probability in row.items():
                place = number[self.component[target]]
                merged[place] = merged.get(place, ZERO) + probability
            laws.mean[option] += average(row, h) - h[laws.state[option]]
            laws.row[option] = merged
            laws.state[option] = number[self.component[laws.state[option]]]
        laws.states = len(number)

    def admits(self, measure: Sequence[fmpq], rho: fmpq | None) -> bool:
        """Whether the measure is invariant in the minor and costs at most ρ."""
        cost = sum((mass * gap for mass, gap in zip(measure, self.gaps, strict=True)), ZERO)
        return balanced(self._laws, enumerate(measure), self.component) and (rho is None or cost <= rho)


def _strong_components(successors: Sequence[Sequence[int]]) -> list[int]:
    """The least state of each state's strongly connected component, by Gabow's path-based search."""
    component = [-1 if targets else state for state, targets in enumerate(successors)]
    unassigned: list[int] = []
    place = [-1] * len(successors)
    # Where in `unassigned` each component along the present path begins.
    starts: list[int] = []
    path = [(-1, iter(range(len(successors))))]
    while path:
        state, targets = path[-1]
        for target in targets:
            if component[target] >= 0:
                continue
            if place[target] < 0:
                place[target] = len(unassigned)
                starts.append(len(unassigned))
                unassigned.append(target)
                path.append((target, iter(successors[target])))
                break
            while starts[-1] > place[target]:
                starts.pop()
        else:
            path.pop()
            if path and starts[-1] == place[state]:
                members = unassigned[starts.pop() :]
                del unassigned[place[state] :]
                name = min(members)
                for member in members:
                    component[member] = name
    return component


def balanced(laws: Laws, masses: Iterable[tuple[int, fmpq]], place: Sequence[int]) -> bool:
    """Whether masses on options are non-negative, and carry as much into each place as out of it."""
    net = [ZERO] * len(place)
    for option, mass in masses:
        require(mass >= 0, "a measure is negative")
        net[place[laws.state[option]]] -= mass
        for target, probability in laws.row[option].items():
            net[place[target]] += mass * probability
    return not any(net)


def member_above(laws: Laws, evidence: Any, beta: fmpq) -> Iterable[int]:
    """The alternatives of a member, as options, once its optimal gain is shown to exceed β."""
    numbers = {alternative.name: laws.pairs + k for k, alternative in enumerate(laws.family.alternatives)}
    taken: dict[int, int] = {}
    for name in listed(evidence, "alternatives"):
        require(isinstance(name, str) and name in numbers, f"there is no alternative {quoted(name)}")
        option = numbers[name]
        require(laws.pair[option] not in taken, "a member takes two alternatives at one pair")
        taken[laws.pair[option]] = option
    require(all(option in laws.divergence for option in taken.values()), "an alternative may not be taken")
    for terms, at_least, at_most in laws.family.constraints:
        amount = sum(
            term for k, term in terms.items() if taken.get(laws.pair[laws.pairs + k]) == laws.pairs + k
        )
        require(at_least is None or amount >= at_least, "a member breaks a side constraint")
        require(at_most is None or amount <= at_most, "a member breaks a side constraint")
    occupation = couples(part(evidence, "occupation"), "occupation")
    masses = [(taken.get(index(x, laws.pairs), x), rational(mass)) for x, mass in occupation]
    require(balanced(laws, masses, range(laws.states)), "an occupation measure is not invariant")
    surplus = sum((mass * (laws.mean[option] - beta) for option, mass in masses), ZERO)
    require(surplus > 0, "a member's gain is not above the threshold")
    return taken.values()


def multiplier_bound(laws: Laws, optimum: Optimum, evidence: Any) -> fmpq:
    """Weak duality: if Σ multiplier·KL ≤ Δ + f − Pf at every pair, then K(M) ≥ Σ multiplier."""
    f = vector(part(evidence, "potential"), laws.states)
    require(
        all(f[s] == f[name] for s, name in enumerate(optimum.component)), "the potential varies within X★"
    )
    charges: list[list[tuple[fmpq, LogSum]]] = [[] for _ in range(laws.pairs)]
    bound = ZERO
    for member in listed(evidence, "members"):
        multiplier = rational(part(member, "multiplier"))
        require(multiplier >= 0, "a multiplier is negative")
        bound += multiplier
        for option in member_above(laws, member, optimum.gain):
            charges[laws.pair[option]].append((multiplier, laws.divergence[option]))
    for x, charge in enumerate(charges):
        room = optimum.gaps[x] + f[laws.state[x]] - average(laws.row[x], f)
        require(not LogSum(room, {}).below(LogSum.combination(charge)), "a pair is charged more than its gap")
    return bound

"""Reading untrusted evidence, and the divergences, worked out afresh from their definitions."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from flint import fmpq

from kpreduce.exact.logs import LogSum
from kpreduce.exact.numbers import ONE, ZERO, rational
from kpreduce.mdp.rewards import Reward
from kpreduce.problems.family import Family

Outcome = TypeVar("Outcome")


class Invalid(ValueError):
    """The certificate does not prove its answer."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Invalid(otherwise)


def part(evidence: Any, key: str) -> Any:
    require(isinstance(evidence, dict), f"expected an object that holds '{key}'")
    require(key in evidence, f"the certificate lacks '{key}'")
    return evidence[key]


def listed(evidence: Any, key: str) -> list[Any]:
    entries = part(evidence, key)
    require(isinstance(entries, list), f"'{key}' is not a list")
    return list(entries)


def couples(entries: Any, name: str) -> list[list[Any]]:
    shaped = isinstance(entries, list) and all(isinstance(e, list | tuple) and len(e) == 2 for e in entries)
    require(shaped, f"'{name}' is not a list of [index, number] entries")
    return list(entries)


def integer(value: Any) -> int:
    if type(value) is int:
        return value
    number = rational(value)
    require(number.q == 1, "expected an integer")
    return int(number.p)


def index(value: Any, count: int) -> int:
    require(type(value) is int and 0 <= value < count, "an index is out of range")
    return int(value)


def numbers(values: Any, length: int) -> list[fmpq | int]:
    require(isinstance(values, list) and len(values) == length, "a vector has the wrong length")
    return [value if type(value) is int else rational(value) for value in values]


def vector(values: Any, length: int) -> list[fmpq]:
    return list(map(fmpq, numbers(values, length)))


def average(row: Mapping[int, fmpq], values: Sequence[fmpq]) -> fmpq:
    mean = ZERO
    for state, probability in row.items():
        mean += probability * values[state]
    return mean


def total(values: Any) -> LogSum:
    return LogSum.combination((ONE, value) for value in values)


class Laws:
    """The options of a family: option x is pair x's reference law, and option P + k is alternative k."""

    def __init__(self, family: Family) -> None:
        self.family = family
        mdp = family.reference
        self.states = len(mdp.states)
        self.pairs = len(mdp.rows)
        self.pair = [*range(self.pairs), *(a.pair for a in family.alternatives)]
        self.state = [mdp.state_of[pair] for pair in self.pair]
        self.row = [*mdp.rows, *(a.row for a in family.alternatives)]
        self.mean = [*(r.mean for r in mdp.rewards), *(a.reward.mean for a in family.alternatives)]
        # Only alternatives of finite divergence are listed, and only they may be taken.
        self.divergence: dict[int, LogSum] = {}
        for option, (_, pair, reward, row) in enumerate(family.alternatives, self.pairs):
            parts = _between_rewards(mdp.rewards[pair], reward), _between(mdp.rows[pair], row)
            if None not in parts:
                self.divergence[option] = total(parts)

    def freeze(self, pairs: set[int]) -> None:
        """Keep only the members that equal the reference model on these pairs."""
        self.divergence = {
            o: kl for o, kl in self.divergence.items() if self.pair[o] not in pairs or not kl.sign()
        }

    def information(self, measure: Sequence[fmpq], options: Any) -> LogSum:
        return LogSum.combination(
            (measure[self.pair[o]], self.divergence[o]) for o in options if o >= self.pairs
        )


def _between(p: Mapping[Outcome, fmpq], q: Mapping[Outcome, fmpq]) -> LogSum | None:
    if any(mass and not q.get(outcome) for outcome, mass in p.items()):
        return None
    return LogSum.of(ZERO, [(mass, mass / q[outcome]) for outcome, mass in p.items() if mass])


def _between_rewards(p: Reward, q: Reward) -> LogSum | None:
    if p.law == q.law == "gaussian":
        ratio = p.variance / q.variance
        return LogSum.of((ratio - 1 + (p.mean - q.mean) ** 2 / q.variance) / 2, [(fmpq(-1, 2), ratio)])
    if "gaussian" in (p.law, q.law):
        return None
    return _between(_atoms(p), _atoms(q))


def _atoms(reward: Reward) -> dict[fmpq, fmpq]:
    return {ZERO: 1 - reward.mean, ONE: reward.mean} if reward.law == "bernoulli" else {reward.mean: ONE}

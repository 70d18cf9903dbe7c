"""Reading the ``kpreduce/1`` format, which holds an MDP, a family or a problem."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Any

from flint import fmpq

from kpreduce.errors import InputError, located, quoted
from kpreduce.exact.numbers import ZERO, rational
from kpreduce.files import PathLike, parse_json, read_text
from kpreduce.limits import MAX_NESTING, paused_collector
from kpreduce.mdp.model import MDP, Row, checked_row, describe_pair, index_states
from kpreduce.mdp.rewards import Reward, bernoulli, gaussian
from kpreduce.problems.family import Alternative, Constraint, Family
from kpreduce.problems.kinds import Question
from kpreduce.problems.questions import Problem

FORMAT = "kpreduce/1"

_THRESHOLD_KEYS = ("alpha", "beta", "rho")
_FILE_KEYS = {"format", "pairs", "problem", "constraints", "meta", *_THRESHOLD_KEYS}
_NEEDED_PAIR_KEYS = {"state", "action", "reward", "next"}
_PAIR_KEYS = {*_NEEDED_PAIR_KEYS, "measure", "alternatives"}
_ALTERNATIVE_KEYS = {"name", "reward", "next"}
_LAW_KEYS = {"bernoulli": {"law", "mean"}, "gaussian": {"law", "mean", "variance"}}


@dataclass(frozen=True)
class Document:
    """All that a file holds. Only `family` and `problem` ask that the MDP be communicating."""

    mdp: MDP
    measure: list[fmpq]
    alternatives: list[Alternative]
    constraints: list[Constraint]
    question: Question | None
    thresholds: dict[str, fmpq]
    meta: Any

    def family(self) -> Family:
        return Family(self.mdp, self.alternatives, self.constraints)

    def problem(self) -> Problem:
        if self.question is None:
            raise InputError(f"no question is asked: 'problem' must be one of {', '.join(Question)}")
        return Problem(self.question, self.family(), self.measure, meta=self.meta, **self.thresholds)


def read_document(path: PathLike) -> Document:
    text = read_text(path)
    with located(path), paused_collector():
        return parse_document(parse_json(text))


def read_family(path: PathLike) -> Family:
    document = read_document(path)
    with located(path), paused_collector():
        return document.family()


def read_problem(path: PathLike) -> Problem:
    document = read_document(path)
    with located(path), paused_collector():
        return document.problem()


def parse_document(data: Any) -> Document:
    """Read the format from Python dicts and lists. Numbers may be of any exact type, floats or strings."""
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        found = f", not {quoted(data['format'])}" if isinstance(data, dict) and "format" in data else ""
        raise InputError(f'expected an object with "format": "{FORMAT}"{found}')
    _check_keys(data, {"pairs"}, _FILE_KEYS)
    _check_nesting(data.get("meta"))
    with located("pairs"):
        pairs = _PairReader(_list(data["pairs"]))
    constraints = []
    with located("constraints"):
        for position, entry in enumerate(_list(data.get("constraints", [])), 1):
            with located(f"entry {position}"):
                constraints.append(_constraint(entry, pairs.alternative_numbers))
    thresholds = {}
    for key in _THRESHOLD_KEYS:
        if data.get(key) is not None:
            with located(key):
                thresholds[key] = rational(data[key])
    with located("problem"):
        question = Question(data["problem"]) if "problem" in data else None
    return Document(
        pairs.mdp, pairs.measure, pairs.alternatives, constraints, question, thresholds, data.get("meta")
    )


class _PairReader:
    def __init__(self, entries: list[Any]) -> None:
        self.measure: list[fmpq] = []
        self.alternatives: list[Alternative] = []
        self.alternative_numbers: dict[str, int] = {}
        self._numbers: dict[str | int, fmpq] = {}
        names = []
        try:
            for entry in entries:
                _check_keys(entry, _NEEDED_PAIR_KEYS, _PAIR_KEYS)
                names.append((_name(entry["state"]), _name(entry["action"])))
        except InputError as error:
            raise InputError(f"entry {len(names) + 1}: {error}") from None
        self._index = index = index_states(names)
        rewards, rows = [], []
        try:
            for pair, entry in enumerate(entries):
                rewards.append(self._reward(entry["reward"]))
                rows.append(self._row(entry["next"]))
                for alternative in _list(entry["alternatives"]) if "alternatives" in entry else ():
                    self._add_alternative(alternative, pair, rewards[pair], rows[pair])
                self.measure.append(self._mass(entry.get("measure", 0)))
        except InputError as error:
            raise InputError(f"{describe_pair(*names[len(self.measure)])}: {error}") from None
        self.mdp = MDP(list(index), [index[s] for s, _ in names], [a for _, a in names], rewards, rows)

    def _number(self, value: Any) -> fmpq:
        # Large files repeat a few probabilities many times.
        if type(value) is not str and type(value) is not int:
            return rational(value)
        if value not in self._numbers:
            self._numbers[value] = rational(value)
        return self._numbers[value]

    def _mass(self, value: Any) -> fmpq:
        mass = self._number(value)
        if mass < ZERO:
            raise InputError("the measure is negative")
        return mass

    def _reward(self, value: Any) -> Reward:
        if not isinstance(value, dict):
            return Reward("noiseless", self._number(value))
        law = value.get("law")
        if not isinstance(law, str) or law not in _LAW_KEYS:
            raise InputError(f"a reward's 'law' is 'bernoulli' or 'gaussian', not {quoted(law)}")
        _check_keys(value, _LAW_KEYS[law], _LAW_KEYS[law])
        mean = self._number(value["mean"])
        return bernoulli(mean) if law == "bernoulli" else gaussian(mean, self._number(value["variance"]))

    def _row(self, value: Any) -> Row:
        if not isinstance(value, dict):
            raise InputError("'next' is an object that maps states to probabilities")
        return checked_row({state: self._number(p) for state, p in value.items()}, self._index)

    def _add_alternative(self, entry: Any, pair: int, reward: Reward, row: Row) -> None:
        _check_keys(entry, {"name"}, _ALTERNATIVE_KEYS)
        name = _name(entry["name"])
        try:
            if name in self.alternative_numbers:
                raise InputError("this name is used twice")
            reward = self._reward(entry["reward"]) if "reward" in entry else reward
            row = self._row(entry["next"]) if "next" in entry else row
        except InputError as error:
            raise InputError(f"alternative {quoted(name)}: {error}") from None
        self.alternative_numbers[name] = len(self.alternatives)
        self.alternatives.append(Alternative(name, pair, reward, row))


def _constraint(entry: Any, numbers: Mapping[str, int]) -> Constraint:
    _check_keys(entry, {"terms"}, {"terms", "at_least", "at_most"})
    limits = [None if entry.get(key) is None else rational(entry[key]) for key in ("at_least", "at_most")]
    at_least, at_most = limits
    if at_least is None and at_most is None:
        raise InputError("needs 'at_least', 'at_most' or both")
    if not isinstance(entry["terms"], dict):
        raise InputError("'terms' is an object that maps alternative names to integers")
    terms = {}
    for name, given in entry["terms"].items():
        if name not in numbers:
            raise InputError(f"there is no alternative {quoted(name)}")
        coefficient = rational(given)
        if coefficient.q != 1:
            raise InputError(f"the term of {quoted(name)} is {coefficient}, not an integer")
        terms[numbers[name]] = int(coefficient.p)
    return Constraint(
        terms,
        None if at_least is None else int(at_least.ceil()),
        None if at_most is None else int(at_most.floor()),
    )


def _check_keys(entry: Any, needed: Set[str], allowed: Set[str]) -> None:
    if not isinstance(entry, dict):
        raise InputError(f"expected an object, not {quoted(entry)}")
    if not entry.keys() <= allowed:
        stray = next(key for key in entry if key not in allowed)
        raise InputError(f"unknown key {quoted(stray)}; the keys here are {', '.join(sorted(allowed))}")
    if not entry.keys() >= needed:
        raise InputError(f"the key '{min(needed - entry.keys())}' is missing")


def _check_nesting(meta: Any) -> None:
    level = [meta]
    for _ in range(MAX_NESTING):
        containers = [v.values() if isinstance(v, dict) else v for v in level if isinstance(v, dict | list)]
        level = [value for container in containers for value in container]
    if level:
        raise InputError(f"meta: nested more than {MAX_NESTING} deep")


def _list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise InputError(f"expected a list, not {quoted(value)}")
    return value


def _name(value: Any) -> str:
    if type(value) is str:
        return value
    # Keys of `next` are always strings, so a state written as 3 is the state "3".
    if type(value) is int:
        return str(value)
    raise InputError(f"a name is a string, not {quoted(value)}")

"""Reading DRN, the explicit format of the Storm model checker."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction

from flint import fmpq

from kpreduce.errors import InputError, located, quoted
from kpreduce.exact.numbers import ONE, ZERO, fraction, rational
from kpreduce.files import parse_json
from kpreduce.limits import MAX_STATES, paused_collector
from kpreduce.mdp.floats import exact_row
from kpreduce.mdp.model import MDP, Row, describe_pair, index_states, merged_row
from kpreduce.mdp.rewards import noiseless

# DRN has no state names and no way to quote an action's, so our files give them in comments that start so.
NAME_COMMENT = "// kpreduce name: "
NO_LABEL = "__NOLABEL__"

_SECTION = re.compile(r"@(\w+)\s*:?(.*)")
_SECTIONS = {"type", "value_type", "parameters", "placeholders", "reward_models", "nr_states", "nr_choices"}
_OPENING = re.compile(r"(state|action)\s+([^\s\[]+)\s*(?:\[([^\]]*)\]|(?=[^\[\s]|$))(.*)")
_STORM_DOUBLE = re.compile(r"-?[0.]*[1-9](?:\.?[0-9]){9}(?:e-?[0-9]+)?")


@dataclass
class _Choice:
    line: int
    state: int
    label: str | None
    mean: fmpq
    entries: list[tuple[int, fmpq]] = field(default_factory=list)


def parse_drn(text: str, reward_model: str | None = None) -> MDP:
    """Read an MDP or a DTMC. A pair's mean is its state's reward plus its own; no reward has noise."""
    lines = enumerate(re.split(r"\r\n?|\n", text), 1)
    header = _header(lines)
    body = _Body(header, reward_model)
    with paused_collector():
        for number, line in lines:
            try:
                body.read(number, line.strip())
            except InputError as error:
                raise InputError(f"line {number}: {error}") from None
        return body.mdp()


def _header(lines: Iterator[tuple[int, str]]) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    content = None
    for number, line in lines:
        if not line.strip() or line.lstrip().startswith("//"):
            continue
        if match := _SECTION.fullmatch(line.strip()):
            name = match[1].lower()
            if name == "model":
                return sections
            if name not in _SECTIONS or name in sections:
                raise InputError(f"line {number}: the section {quoted(name)} is unknown or repeated")
            content = sections[name] = [match[2].strip()] if match[2] else []
        elif content is None:
            raise InputError(f"line {number}: expected a section such as @type, not {quoted(line)}")
        else:
            content.append(line)
    raise InputError("there is no @model section")


class _Body:
    def __init__(self, header: dict[str, list[str]], reward_model: str | None) -> None:
        said = {name: " ".join(content).strip() for name, content in header.items()}
        if said.get("type", "").upper() not in ("MDP", "DTMC"):
            raise InputError(f"@type must be MDP or DTMC, not {quoted(said.get('type', ''))}")
        if said.get("parameters"):
            raise InputError("the model has @parameters; give them values first")
        self._state_count = _whole(said.get("nr_states", ""), "@nr_states")
        self._choice_count = _whole(said["nr_choices"], "@nr_choices") if "nr_choices" in said else None
        self._value_type = said.get("value_type", "").lower()
        self._reward_names, self._wanted = " ".join(header.get("reward_models", [])), reward_model
        if reward_model and reward_model not in self._reward_names.split():
            raise InputError(f"there is no reward model {quoted(reward_model)}")
        self._numbers: dict[str, fmpq] = {}
        with located("@placeholders"):
            for line in header.get("placeholders", []):
                name, _, value = line.partition(":")
                self._numbers[name.strip()] = self._number(value)
        self._columns: dict[int, int] = {}
        self._states: list[str] = []
        self._state_reward = ZERO
        self._choices: list[_Choice] = []
        self._open: _Choice | None = None

    def read(self, number: int, line: str) -> None:
        if line.startswith(NAME_COMMENT) and self._states:
            if not isinstance(name := parse_json(line.removeprefix(NAME_COMMENT)), str):
                raise InputError("a name is a JSON string")
            if self._open:
                self._open.label = name
            else:
                self._states[-1] = name
        elif not line or line.startswith("//"):
            return
        elif line[0].isdigit() and self._open and ":" in line:
            target, _, value = line.partition(":")
            if (state := _whole(target.strip(), "a next state")) >= self._state_count:
                raise InputError(f"there is no state {state}, as @nr_states is {self._state_count}")
            self._open.entries.append((state, self._number(value)))
        elif not (match := _OPENING.fullmatch(line)) or "[" in match[4].partition('"')[0]:
            raise InputError(f"expected a state, an action or 'NEXT : PROBABILITY', not {quoted(line)}")
        elif match[1] == "state":
            if match[2] != str(len(self._states)):
                raise InputError(f"expected state {len(self._states)}, not {quoted(match[2])}")
            self._states.append(match[2])
            self._state_reward, self._open = self._reward(match[3]), None
        elif not self._states or match[4].strip():
            raise InputError("an action follows its state, and has one name and then its [rewards]")
        else:
            mean = self._state_reward + self._reward(match[3])
            label = None if match[2] == NO_LABEL else match[2]
            self._open = _Choice(number, len(self._states) - 1, label, mean)
            self._choices.append(self._open)

    def _number(self, text: str) -> fmpq:
        text = text.strip()
        if text not in self._numbers:
            value = rational(text)
            if self._value_type == "double" and _STORM_DOUBLE.fullmatch(text):
                # Storm prints a double to ten digits.
                simple = fraction(value).limit_denominator(1000)
                if abs(value) < 10**4 and Fraction(f"{float(simple):.9e}") == fraction(value):
                    value = rational(simple)
            self._numbers[text] = value
        return self._numbers[text]

    def _reward(self, listed: str | None) -> fmpq:
        if listed is None:
            return ZERO
        values = listed.split(",")
        if len(values) not in self._columns:
            if self._columns:
                raise InputError("the number of rewards differs from that on earlier lines")
            self._columns[len(values)] = self._column(len(values))
        return self._number(values[self._columns[len(values)]])

    def _column(self, count: int) -> int:
        names = self._reward_names.split()
        if len(names) == count - 1:
            # Storm writes a reward model without a name as a bare space.
            names = self._reward_names.removesuffix(" ").split(" ")
        if len(names) != count:
            raise InputError(f"{count} rewards are listed, which does not fit @reward_models")
        if self._wanted is None and count == 1:
            return 0
        if self._wanted not in names:
            raise InputError(f"choose one of {', '.join(map(quoted, names))} with --reward-model")
        return names.index(self._wanted or "")

    def _row(self, choice: _Choice) -> Row:
        values = [value for _, value in choice.entries]
        if stray := [value for value in values if not ZERO <= value <= 2]:
            raise InputError(f"{quoted(str(stray[0]))} is not a probability")
        if (total := sum(values, ZERO)) != ONE:
            if self._value_type == "rational":
                raise InputError(f"the probabilities sum to {total}, not to 1")
            values = exact_row([float(value) for value in values])
        return merged_row((state, p) for (state, _), p in zip(choice.entries, values, strict=True))

    def mdp(self) -> MDP:
        states, choices = self._states, self._choices
        if len(states) != self._state_count:
            raise InputError(f"@nr_states is {self._state_count}, but {len(states)} states are listed")
        if self._choice_count not in (None, len(choices)):
            raise InputError(f"@nr_choices is {self._choice_count}, but {len(choices)} actions are listed")
        labels: list[list[str | None]] = [[] for _ in states]
        for choice in choices:
            labels[choice.state].append(choice.label)
        if [] in labels:
            raise InputError(f"state {quoted(states[labels.index([])])} has no action")
        actions = [action for names in labels for action in _distinct(names)]
        names = [(states[choice.state], action) for choice, action in zip(choices, actions, strict=True)]
        if len(index_states(names)) < len(states):
            raise InputError("two states have the same name")
        rows: list[Row] = []
        try:
            for choice in choices:
                rows.append(self._row(choice))
        except InputError as error:
            raise InputError(f"line {choice.line}: {describe_pair(*names[len(rows)])}: {error}") from None
        return MDP(states, [c.state for c in choices], actions, [noiseless(c.mean) for c in choices], rows)


def _distinct(labels: list[str | None]) -> list[str]:
    """The names of one state's actions. An unlabelled one is its position, which repeats get as a suffix."""
    names = [str(position) if label is None else label for position, label in enumerate(labels)]
    return names if len(set(names)) == len(names) else [f"{n}#{position}" for position, n in enumerate(names)]


def _whole(text: str, what: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 20 and int(text) <= MAX_STATES):
        raise InputError(f"{what} is a whole number up to {MAX_STATES:,}, not {quoted(text)}")
    return int(text)

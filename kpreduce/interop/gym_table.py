"""An MDP from the ``P`` table of a Gymnasium toy-text environment."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from flint import fmpq

from kpreduce.errors import InputError, located, quoted, require_extra
from kpreduce.exact.numbers import ONE, ZERO, Number
from kpreduce.mdp.floats import exact_entry, exact_row
from kpreduce.mdp.graph import reachable
from kpreduce.mdp.model import MDP, Row, describe_pair, index_states, merged_row
from kpreduce.mdp.rewards import named_law


def from_gymnasium(source: Any, *, law: str, variance: Number | None = None, start: Any = None) -> MDP:
    """Build the continuing MDP of an environment, or of its table ``P[state][action]``.

    An entry lists ``(probability, next state, reward, terminated)`` outcomes. One that terminates pays its
    reward and restarts, in the same step, from ``start``: a state, or a probability for each state. That is
    the environment's own start by default. If there is a start, states never reached from it are left out.
    ``law`` and ``variance`` are as in `from_arrays`.
    """
    with_law = named_law(law, variance)
    table = source
    if hasattr(source, "unwrapped"):
        if (table := getattr(source.unwrapped, "P", None)) is None:
            raise InputError("this environment has no transition table P")
        if getattr(source.unwrapped, "fickle_passenger", False):
            raise InputError("the table P leaves out what a fickle passenger does")
        start = getattr(source.unwrapped, "initial_state_distrib", None) if start is None else start
    pairs = [(s, a, outcomes) for s, actions in _items(table) for a, outcomes in _items(actions)]
    index = index_states([(state, action) for state, action, _ in pairs])
    with located("start"):
        restart = None if start is None else _start_row(start, index)
    means, rows = [], []
    successors: list[list[int]] = [[] for _ in index]
    for state, action, outcomes in pairs:
        with located(describe_pair(state, action)):
            mean, row = _step(outcomes, index, restart)
        means.append(mean)
        rows.append(row)
        successors[index[state]] += row
    names = list(index)
    seen = reachable(successors, restart or range(len(names)))
    entries = []
    for (state, action, _), mean, row in zip(pairs, means, rows, strict=True):
        if seen[index[state]]:
            with located(describe_pair(state, action)):
                entries.append((state, action, with_law(mean), {names[t]: p for t, p in row.items()}))
    return MDP.from_pairs(entries)


def make_environment(name: str, settings: Mapping[str, object]) -> Any:
    require_extra("gymnasium", "gym")
    import gymnasium

    try:
        with warnings.catch_warnings(action="ignore"):
            return gymnasium.make(name, **settings)  # type: ignore[arg-type]
    except Exception as error:  # An environment's constructor may raise anything at a bad setting.
        raise InputError(f"Gymnasium cannot make it: {type(error).__name__}: {error}") from None


def _items(table: Any) -> list[tuple[str, Any]]:
    if not isinstance(table, Mapping | list | tuple | np.ndarray):
        raise InputError(f"expected a table by state and then action, not {quoted(table)}")
    entries = table.items() if isinstance(table, Mapping) else enumerate(table)
    return [(str(key), value) for key, value in entries]


def _number_of(state: object, index: Mapping[str, int]) -> int:
    if str(state) not in index:
        raise InputError(f"the state {quoted(str(state))} has no action of its own")
    return index[str(state)]


def _start_row(start: Any, index: Mapping[str, int]) -> Row:
    if not isinstance(start, Mapping | list | np.ndarray):
        return {_number_of(start, index): ONE}
    entries = [(state, p) for state, p in _items(start) if p]
    row = exact_row([p for _, p in entries])
    return merged_row((_number_of(state, index), p) for (state, _), p in zip(entries, row, strict=True))


def _step(outcomes: Any, index: Mapping[str, int], restart: Row | None) -> tuple[fmpq, Row]:
    if not isinstance(outcomes, Sequence) or not all(
        isinstance(outcome, tuple | list) and len(outcome) == 4 for outcome in outcomes
    ):
        raise InputError("expected a list of (probability, next state, reward, terminated)")
    mean, entries = ZERO, []
    for p, (_, target, reward, terminated) in zip(exact_row([o[0] for o in outcomes]), outcomes, strict=True):
        mean += p * exact_entry(reward)
        if not terminated:
            entries.append((_number_of(target, index), p))
        elif restart is None:
            raise InputError("the episode ends here, so give the start from which it begins again")
        else:
            entries += [(state, p * q) for state, q in restart.items()]
    return mean, merged_row(entries)

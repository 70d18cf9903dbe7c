"""An MDP from numpy or scipy-sparse arrays."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kpreduce.errors import InputError, located, quoted
from kpreduce.exact.numbers import ZERO, Number
from kpreduce.limits import MAX_STATES, paused_collector
from kpreduce.mdp.floats import exact_entry, exact_row
from kpreduce.mdp.model import MDP, describe_pair, merged_row
from kpreduce.mdp.rewards import named_law

Array = NDArray[Any]
_AXES = ("state", "action", "next")


def from_arrays(
    transitions: Any,
    rewards: Any,
    *,
    axes: str,
    law: str,
    variance: Number | None = None,
    reward_axes: str | None = None,
    mask: Any = None,
    states: Sequence[object] | None = None,
    actions: Sequence[object] | None = None,
) -> MDP:
    """Build an MDP from transition probabilities and mean rewards.

    ``axes`` orders the words state, action and next as ``transitions`` does. That is a 3-D array, dense or
    sparse; a list of sparse matrices; or a matrix whose rows run over the first two axes.
    ``rewards`` is by state, by pair, or by transition in the order of ``axes``. ``mask`` is true at the pairs
    that exist. If their shape leaves the order of state and action open, ``reward_axes`` states it.
    ``law`` is bernoulli, gaussian (with ``variance``) or noiseless. It has no default, because noiseless
    rewards would make the regret bound 0. Floats are read as the fractions meant.

    >>> from_arrays([[[1.0], [1.0]]], [[0.9, 0.5]], axes="state,action,next", law="bernoulli")
    <MDP with 1 states and 2 pairs>
    """
    with_law = named_law(law, variance)
    order = _order(axes, _AXES)
    with located("transitions"):
        (state_count, action_count), (sources, moves, targets), chances = _entries(transitions, order)
    shape = state_count, action_count
    state_names, action_names = _names(states, state_count, "state"), _names(actions, action_count, "action")
    with located("mask"):
        allowed = np.ones(shape, bool) if mask is None else _by_pair(_dense(mask), shape, order, reward_axes)
        if not np.isin(allowed, (0, 1)).all():
            raise InputError("its entries are true or false")
        if not (acts := allowed.any(axis=1)).all():
            raise InputError(f"state {quoted(state_names[acts.argmin()])} is left with no action")
    with located("rewards"):
        payoffs = _dense(rewards)
        if by_transition := payoffs.ndim == 3:
            payoffs = payoffs.transpose([order.index(axis) for axis in _AXES])
            if payoffs.shape != (*shape, state_count):
                raise InputError("rewards by transition have the shape and axes of the transitions")
        else:
            payoffs = _by_pair(payoffs, shape, order, reward_axes)
    keys = sources * action_count + moves
    ranked = np.lexsort((targets, keys))
    keys, next_states, probabilities = keys[ranked], targets[ranked].tolist(), chances[ranked]
    pairs = np.flatnonzero(allowed)
    starts, ends = (np.searchsorted(keys, pairs + step).tolist() for step in (0, 1))
    state_of, action_of = (part.tolist() for part in np.divmod(pairs, action_count))
    laws, rows = [], []
    with paused_collector():
        for state, action, start, end in zip(state_of, action_of, starts, ends, strict=True):
            try:
                if start == end:
                    raise InputError("the probabilities sum to 0; if there is no such action, give a mask")
                row = exact_row(list(probabilities[start:end]))
                rows.append(merged_row(zip(next_states[start:end], row, strict=True)))
                payoff = payoffs[state, action]
                if by_transition:
                    mean = sum((p * exact_entry(payoff[t]) for t, p in rows[-1].items()), ZERO)
                else:
                    mean = exact_entry(payoff)
                laws.append(with_law(mean))
            except InputError as error:
                raise InputError(
                    f"{describe_pair(state_names[state], action_names[action])}: {error}"
                ) from None
    return MDP(state_names, state_of, [action_names[action] for action in action_of], laws, rows)


def _order(text: str, words: Sequence[str]) -> list[str]:
    order = re.findall(r"[^\s,]+", str(text).lower())
    if sorted(order) != sorted(words):
        raise InputError(f"the axes are '{','.join(words)}' in some order, not {quoted(text)}")
    return order


def _is_sparse(array: Any) -> bool:
    return hasattr(array, "tocoo")


def _is_sparse_list(array: Any) -> bool:
    listed = isinstance(array, list | tuple) or (isinstance(array, np.ndarray) and array.ndim == 1)
    return listed and len(array) > 0 and all(map(_is_sparse, array))


def _dense(array: Any) -> Array:
    try:
        if _is_sparse_list(array):
            array = [matrix.toarray() for matrix in array]
        dense = np.asarray(array.toarray() if _is_sparse(array) else array)
    except ValueError:
        raise InputError("its rows differ in length; pad them and give a mask") from None
    if dense.dtype.kind not in "biufOU":
        raise InputError(f"expected real numbers, not {dense.dtype}")
    return dense


def _entries(array: Any, order: list[str]) -> tuple[tuple[int, int], list[Array], Array]:
    """The counts of states and actions, the state, action and next state of each entry, and its value."""
    if _is_sparse_list(array):
        from scipy.sparse import vstack

        if len({matrix.shape for matrix in array}) > 1:
            raise InputError("the matrices differ in shape")
        shape: tuple[int, ...] = (len(array), *array[0].shape)
        array = vstack(list(array))
    else:
        array = array if _is_sparse(array) else _dense(array)
        shape = array.shape
    if len(shape) == 2 and order[2] == "next" and shape[1] and shape[0] % shape[1] == 0:
        sizes = {"state": shape[1], "action": shape[0] // shape[1], "next": shape[1]}
        shape = tuple(sizes[axis] for axis in order)
    sizes = dict(zip(order, shape, strict=False))
    if len(shape) != 3 or sizes["state"] != sizes["next"] or 0 in shape:
        raise InputError(f"the shape {shape} does not fit the axes {','.join(order)}")
    if sizes["state"] * sizes["action"] > MAX_STATES:
        raise InputError(f"the shape {shape} is past the limit of {MAX_STATES:,} state-action pairs")
    if (array.nnz if _is_sparse(array) else np.count_nonzero(array)) > MAX_STATES:
        raise InputError(f"past the limit of {MAX_STATES:,} entries that are not 0")
    if _is_sparse(array):
        listed = array.tocoo()
        where = np.unravel_index(np.ravel_multi_index(listed.coords, listed.shape), shape)
        values = _dense(listed.data)
    else:
        where = np.nonzero(array.reshape(shape) != 0)
        values = array.reshape(shape)[where]
    return (sizes["state"], sizes["action"]), [where[order.index(a)].astype(np.int64) for a in _AXES], values


def _by_pair(table: Array, shape: tuple[int, int], order: list[str], stated: str | None) -> Array:
    """A table by state, or by pair in either order, as one by state and then action."""
    if table.shape == shape[:1]:
        return np.broadcast_to(table[:, None], shape)
    state_first = order.index("state") < order.index("action")
    if table.shape == (shape[0] * shape[1],):
        return table.reshape(shape) if state_first else table.reshape(shape[::-1]).T
    if stated is not None:
        table = table if _order(stated, _AXES[:2])[0] == "state" else table.T
    elif not state_first and shape[0] == shape[1] > 1 and table.shape == shape:
        # Libraries that put the action first in the transitions disagree on the rewards.
        raise InputError("a square table may be 'state,action' or 'action,state': state the reward axes")
    elif table.shape != shape:
        table = table.T
    if table.shape != shape:
        raise InputError(f"its shape does not fit {shape[0]} states and {shape[1]} actions")
    return table


def _names(given: Sequence[object] | None, count: int, kind: str) -> list[str]:
    names = [str(name) for name in (range(count) if given is None else given)]
    if len(names) != count or len(set(names)) != count:
        raise InputError(f"expected {count} different {kind} names")
    return names

"""The ring of CHOOSE widgets that holds a knapsack.

choose-k ──½──▶ pick-k (reward v_k) ──▶ the next widget        Alternative item-k makes the odds ¾ and ¼,
         ╰─½──▶ skip-k (reward 0)   ──▶                        and shifts a Gaussian of variance σ²/w_k.
"""

import random
from collections.abc import Sequence
from typing import NamedTuple

from flint import fmpq

from kpreduce.exact.numbers import ONE, ZERO
from kpreduce.knapsack.model import Knapsack
from kpreduce.mdp.model import MDP, Row
from kpreduce.mdp.rewards import Reward
from kpreduce.problems.family import Alternative, Family
from kpreduce.reduction.constants import RingConstants

_NO_REWARD = Reward("noiseless", ZERO)
_HALF, _LIKELY, _UNLIKELY = fmpq(1, 2), fmpq(3, 4), fmpq(1, 4)


class _Pair(NamedTuple):
    state: int
    action: str
    visits: fmpq
    reward: Reward
    row: Row
    offer: tuple[str, Reward, Row] | None = None


def item_name(item: int) -> str:
    return f"item-{item}"


def build_ring(
    knapsack: Knapsack, constants: RingConstants, hub: bool, shuffle: int | None
) -> tuple[Family, list[fmpq]]:
    """The family, and how often a lap of the reference model plays each pair."""
    generator = None if shuffle is None else random.Random(shuffle)
    order = _permutation(len(knapsack.values), generator)
    names = [f"{role}-{item + 1}" for item in order for role in ("choose", "pick", "skip")] + ["hub"] * hub
    pairs = []
    for position, item in enumerate(order):
        choose, pick, skip = range(3 * position, 3 * position + 3)
        weight = knapsack.weights[item]
        plain = Reward("gaussian", ZERO, constants.variance / (weight or 1))
        shifted = Reward("gaussian", constants.delta, plain.variance) if weight else plain
        offer = item_name(item + 1), shifted, {pick: _LIKELY, skip: _UNLIKELY}
        onward = {(skip + 1) % len(names): ONE}
        pairs += [
            _Pair(choose, "go", ONE, plain, {pick: _HALF, skip: _HALF}, offer),
            _Pair(pick, "go", _HALF, Reward("noiseless", fmpq(knapsack.values[item])), onward),
            _Pair(skip, "go", _HALF, _NO_REWARD, onward),
        ]
    if hub:
        last = len(names) - 1
        pairs += [
            _Pair(last, "loop", ZERO, Reward("noiseless", constants.beta), {last: ONE}),
            _Pair(last, "cycle", ONE, _NO_REWARD, {0: ONE}),
        ]
    if generator is not None:
        pairs = _renumbered([pairs[i] for i in _permutation(len(pairs), generator)])
        names = [f"s{state}" for state in range(len(names))]
    states, actions, visits, rewards, rows, offers = map(list, zip(*pairs, strict=True))
    alternatives = [Alternative(offer[0], pair, *offer[1:]) for pair, offer in enumerate(offers) if offer]
    return Family(MDP(names, states, actions, rewards, rows), alternatives), visits


def _permutation(count: int, generator: random.Random | None) -> list[int]:
    # `random()` is the one method whose stream Python promises never to change.
    return list(range(count)) if generator is None else sorted(range(count), key=lambda _: generator.random())


def _renumbered(pairs: Sequence[_Pair]) -> list[_Pair]:
    """Number states and actions in order of appearance, so that nothing but the kernel shows the ring."""
    number: dict[int, int] = {}
    actions = []
    for pair in pairs:
        actions.append("a1" if pair.state in number else "a0")
        number.setdefault(pair.state, len(number))

    def moved(row: Row) -> Row:
        return dict(sorted([(number[target], p) for target, p in row.items()]))

    return [
        _Pair(number[state], action, visits, reward, moved(row), offer and (*offer[:2], moved(offer[2])))
        for (state, _, visits, reward, row, offer), action in zip(pairs, actions, strict=True)
    ]

"""What the picture of an MDP says: a node for each state and pair, and the links between them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from flint import fmpq

from kpreduce.exact.numbers import ONE, ZERO
from kpreduce.limits import Deadline
from kpreduce.mdp.bias import bias_optimum
from kpreduce.mdp.labels import brief_number, shown
from kpreduce.mdp.model import MDP
from kpreduce.problems.family import Alternative

_LONGEST_NAME = 24
_ALTERNATIVES_NAMED = 2


@dataclass
class Play:
    """How a pair stands out. ``share`` is its measure over the largest."""

    optimal: bool = False
    offered: bool = False
    taken: bool = False
    share: float = 0.0


@dataclass
class Node:
    """A state, if ``owner`` is None; otherwise a pair of that state. States come first, in order."""

    title: str
    owner: int | None = None
    lines: list[str] = field(default_factory=list)
    play: Play = field(default_factory=Play)


@dataclass
class Link:
    """A transition, or the stem from a state to one of its pairs."""

    source: int
    target: int
    play: Play
    label: str = ""
    stem: bool = False


def build_scene(
    mdp: MDP, offered: Sequence[Alternative], taken: Sequence[Alternative], measure: Sequence[fmpq]
) -> tuple[list[Node], list[Link]]:
    optimal = bias_optimum(mdp, Deadline()).optimal_pairs
    chosen = {alternative.pair: alternative for alternative in taken}
    largest = max(measure) or ONE
    nodes, links = [Node(_name(state)) for state in mdp.states], []
    for pair, state in enumerate(mdp.state_of):
        names = [_name(alternative.name) for alternative in offered if alternative.pair == pair]
        play = Play(pair in optimal, bool(names), pair in chosen, float(measure[pair] / largest))
        row, reward = mdp.rows[pair], mdp.rewards[pair]
        _, _, new_reward, new_row = chosen.get(pair, Alternative("", pair, reward, row))
        lines = [_equation("r", _change(reward.mean, new_reward.mean))]
        if reward.law == new_reward.law and reward.variance != new_reward.variance:
            lines.append(f"variance {_change(reward.variance, new_reward.variance)}")
        moves = {target: (row.get(target, ZERO), p) for target, p in new_row.items()}
        if state in moves and len(moves) > 1:
            lines.append(f"stays {_change(*moves.pop(state))}")
        if measure[pair]:
            lines.append(_equation("μ", _number(measure[pair])))
        if pair in chosen:
            lines.append(f"takes {_name(chosen[pair].name)}")
        elif names:
            few = len(names) <= _ALTERNATIVES_NAMED
            lines.append(f"may take {', '.join(names)}" if few else f"{len(names)} alternatives")
        # A state with nothing to choose is drawn as one node with its only pair.
        if len(mdp.pairs_at[state]) == 1 and state not in moves:
            source = state
            nodes[state].lines, nodes[state].play = lines, play
        else:
            source = len(nodes)
            nodes.append(Node(_name(mdp.actions[pair]), state, lines, play))
            links.append(Link(state, source, play, stem=True))
        for target, (before, after) in moves.items():
            label = "" if before == after == ONE else _change(before, after)
            links.append(Link(source, target, play, label))
    return nodes, links


def _name(name: str) -> str:
    text = shown(name)
    half = _LONGEST_NAME // 2
    return text if len(text) <= _LONGEST_NAME else f"{text[: half - 1]}…{text[-half:]}"


def _number(value: fmpq) -> str:
    return brief_number(value, width=8, digits=3)


def _change(before: fmpq, after: fmpq) -> str:
    return _number(before) if before == after else f"{_number(before)} → {_number(after)}"


def _equation(symbol: str, value: str) -> str:
    return f"{symbol} ≈ {value[1:]}" if value.startswith("≈") else f"{symbol} = {value}"

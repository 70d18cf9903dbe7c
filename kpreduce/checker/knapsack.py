"""Replay an argument that no choice of a multiple-choice knapsack reaches a target."""

from typing import Any

from kpreduce.limits import Deadline


def refutes(
    weights: list[list[int]],
    values: list[list[int]],
    capacity: int,
    target: int,
    argument: Any,
    deadline: Deadline,
) -> bool:
    """Whether no choice has weight <= capacity and value >= target."""
    room = capacity - sum(map(min, weights))
    states = [(0, 0)] if room >= 0 else []
    for group in zip(weights, values, strict=True):
        deadline.check()
        room += min(group[0])
        grown = [(w + dw, v + dv) for dw, dv in zip(*group, strict=True) for w, v in states if w + dw <= room]
        states = []
        for state in sorted(grown):
            if not states or state[1] > states[-1][1]:
                states.append(state)
    return argument == {} and all(value < target for _, value in states)

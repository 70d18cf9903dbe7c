"""The exact search."""

from typing import Any

from kpreduce.limits import Deadline
from kpreduce.pareto.model import MultipleChoice, Outcome


def maximise(problem: MultipleChoice, deadline: Deadline, *, target: int | None = None) -> Outcome:
    """Find the optimum or, given a target, decide whether some fitting choice is worth that much."""
    room = problem.capacity - sum(map(min, problem.weights))
    if room < 0:
        return Outcome(None, None, None, {})
    states: list[tuple[int, int, Any]] = [(0, 0, None)]
    for weights, values in zip(problem.weights, problem.values, strict=True):
        if deadline.expired():
            return Outcome(None, None, sum(map(max, problem.values)), stopped="time limit")
        room += min(weights)
        grown = [
            (weight + weights[option], value + values[option], (option, trail))
            for option in range(len(weights))
            for weight, value, trail in states
            if weight + weights[option] <= room
        ]
        states = []
        for state in sorted(grown, key=lambda state: (state[0], -state[1])):
            if not states or state[1] > states[-1][1]:
                states.append(state)
    _, value, trail = states[-1]
    choice = []
    while trail:
        option, trail = trail
        choice.append(option)
    return Outcome(choice[::-1], value, value, {} if target is None or value < target else None)

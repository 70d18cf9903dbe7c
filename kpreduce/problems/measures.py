"""Measures as users write them: by state, then action."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from flint import fmpq

from kpreduce.errors import InputError, located
from kpreduce.exact.numbers import ZERO, Number, rational
from kpreduce.mdp.model import MDP, describe_pair

NamedMeasure = dict[str, dict[str, Fraction]]


def measure_by_pair(mdp: MDP, measure: Mapping[str, Mapping[str, Number]] | Sequence[Number]) -> list[fmpq]:
    """Read a measure given by name, where a missing pair has 0, or as one number per pair."""
    if isinstance(measure, Mapping):
        index = {mdp.pair_name(pair): pair for pair in range(len(mdp.rows))}
        masses = [ZERO] * len(index)
        for state, by_action in measure.items():
            for action, mass in by_action.items():
                with located(describe_pair(state, action)):
                    if (state, action) not in index:
                        raise InputError("the model has no such pair")
                    masses[index[state, action]] = rational(mass)
    else:
        masses = [rational(mass) for mass in measure]
    if len(masses) != len(mdp.rows) or min(masses) < 0:
        raise InputError("a measure has one non-negative entry for each pair")
    return masses

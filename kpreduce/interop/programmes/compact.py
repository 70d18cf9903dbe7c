"""The compact model of a family whose choices lie in series: a multiple-choice knapsack."""

from flint import fmpq

from kpreduce.interop.programmes.formulation import Formulation, choice_programme
from kpreduce.interop.programmes.inward import InwardRow
from kpreduce.solvers.choice_model import lap_model
from kpreduce.solvers.goal import Member
from kpreduce.solvers.series import Laps


def compact_model(
    laps: Laps, beta: fmpq, playable: list[list[int]], budget: InwardRow, gain: InwardRow
) -> Formulation:
    options = laps.options
    choices = lap_model(options, budget.inequality, playable, [gain.inequality])

    def admits(member: Member) -> bool:
        taken = {options.pair_of[option]: option for option in member.taken}
        losses = gain.inequality.coefficients
        played = [
            min(
                (o for o in group if taken.get(options.pair_of[o], options.pair_of[o]) == o),
                key=lambda option: losses.get(option, 0),
            )
            for group in playable
        ]
        return budget.inequality.holds(member.taken) and gain.inequality.holds(played)

    return Formulation(
        choice_programme(options, choices, ["gain"]),
        not (budget.margin or gain.margin),
        budget.margin,
        laps.gain_ceiling(beta, gain.margin) if gain.margin else beta,
        admits,
    )

"""The textbook MILP: binaries choose a member, and an occupation measure over its options shows the gain.

Rounding a kernel would move the solutions of the flow equalities by no small amount, or leave none. So option j
is played d(j)·y(j) of the time, up to a common factor, where d(j) makes its row whole. The y sum to 1. With d₀
the least d, a member with gain ≥ β + ε has Σ y·2·d·(m − β)/(ε·d₀) ≥ 2. Rounding those coefficients down takes
less than 1 off the sum, so the row "≥ 1" admits that member, and no member whose gain is at most β.
"""

import math
from collections.abc import Sequence

from flint import fmpq

from kpreduce.exact.numbers import ONE, ZERO
from kpreduce.interop.programmes.doubles import LARGEST_WHOLE
from kpreduce.interop.programmes.formulation import Formulation, choice_programme, describe_option
from kpreduce.interop.programmes.inward import InwardRow
from kpreduce.interop.programmes.model import NotExportable, Programme, Row, Variable
from kpreduce.solvers.choice_model import member_model
from kpreduce.solvers.options import Options
from kpreduce.solvers.rounding import RoundedRow
from kpreduce.solvers.series import Laps

# Coefficients of the gain row are at most this many times (the largest |m − β|)/ε.
_GAIN_FACTOR = 4


def textbook_model(
    options: Options, beta: fmpq, budget: InwardRow, least_excess: fmpq | None, bits: int
) -> Formulation:
    """``least_excess``, if it is known, is such that every gain above β is at least that far above."""
    offered = [option for choices in options.by_state(options.domains) for option in choices]
    spread = max(abs(options.means[option] - beta) for option in offered) or ONE
    excess = spread / 2**bits
    if least_excess is not None and _GAIN_FACTOR * spread < least_excess * LARGEST_WHOLE:
        excess = least_excess
    scales = _column_scales(options, offered)
    programme = choice_programme(options, member_model(options, budget.inequality))
    column = {
        option: programme.add(
            Variable(f"y{number}", f"plays {describe_option(options, option)}", binary=False)
        )
        for number, option in enumerate(offered, 1)
    }
    unit = excess * min(scales.values()) / 2
    surplus = {column[o]: int((scales[o] * (options.means[o] - beta) / unit).floor()) for o in offered}
    programme.require(Row("gain", surplus, ">=", 1))
    programme.require(Row("total", dict.fromkeys(column.values(), 1), "=", 1))
    _balance_flows(programme, options, column, scales)
    _link(programme, options, column)
    return Formulation(
        programme,
        not budget.margin and excess == least_excess,
        budget.margin,
        beta if excess == least_excess else beta + excess,
        lambda member: budget.inequality.holds(member.taken) and member.play.gain >= beta + excess,
    )


def least_gain_excess(laps: Laps, beta: fmpq, gain: RoundedRow) -> fmpq | None:
    """How far above β any gain above it must be, where an exact row leaves a gap below its bound."""
    if not gain.exact:
        return None
    gap = gain.bound[0] - gain.unit * gain.limit - gain.residues[1]
    longest = sum((max(leg.time for leg in legs.values() if leg.plays) for legs in laps.legs), ZERO)
    loops = [leg.reward / leg.time - beta for legs in laps.legs for leg in legs.values() if not leg.plays]
    return min([gap / longest, *(excess for excess in loops if excess > 0)])


def _column_scales(options: Options, offered: Sequence[int]) -> dict[int, int]:
    """A multiple of each row's denominator, all within a factor 2, so that y stays near a probability."""
    denominators = {o: math.lcm(*(int(p.q) for p in options.rows[o].values())) for o in offered}
    widest = max(denominators, key=denominators.__getitem__)
    if denominators[widest] > LARGEST_WHOLE:
        raise NotExportable(
            f"the probabilities of {describe_option(options, widest)} have a common denominator past 2^53, "
            "and rounding them would break the flow equalities of the textbook model"
        )
    return {o: denominators[widest] // denominator * denominator for o, denominator in denominators.items()}


def _balance_flows(
    programme: Programme, options: Options, column: dict[int, int], scales: dict[int, int]
) -> None:
    flows: list[dict[int, int]] = [{} for _ in options.family.reference.states]
    for option, position in column.items():
        flows[options.state_of[option]][position] = scales[option]
        for target, probability in options.rows[option].items():
            flows[target][position] = flows[target].get(position, 0) - int((probability * scales[option]).p)
    for number, terms in enumerate(flows, 1):
        programme.require(Row(f"flow{number}", terms, "=", 0))


def _link(programme: Programme, options: Options, column: dict[int, int]) -> None:
    """An option is played only if it is taken."""
    for reference, *alternatives in options.domains.values():
        binaries = [option - options.first_alternative for option in alternatives]
        terms = {**dict.fromkeys(binaries, 1), column[reference]: 1}
        programme.require(Row(f"keep{reference + 1}", terms, "<=", 1))
        for binary, option in zip(binaries, alternatives, strict=True):
            programme.require(Row(f"take{binary + 1}", {binary: -1, column[option]: 1}, "<=", 0))

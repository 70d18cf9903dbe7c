"""Families whose choices lie in series, found from the kernels alone.

Eliminate the states that offer no choice. An option of a choosing state q then earns some reward and takes
some time before play stands at another choosing state. The choices lie in series if *which* one comes next does
not depend on the option. The visits ν(q) per lap are then the same in every member, gain is Σ ν·reward / Σ ν·time,
and gain > β is Σ ν·(reward − β·time) > 0: a multiple-choice knapsack. An option that never leads to another
choosing state, such as a hub's loop, has a gain of its own.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from flint import fmpq

from kpreduce.encoding.options import Options
from kpreduce.encoding.rounding import RoundedRow, round_row
from kpreduce.exact.linear import TransientSystem
from kpreduce.exact.numbers import ONE, ZERO, common_unit
from kpreduce.limits import Deadline
from kpreduce.mdp.chains import Chain
from kpreduce.mdp.model import Row, expectation

# Two extra columns carry reward and time through the elimination.
_REWARD, _TIME = -1, -2
_USUAL_WORK_PER_OPTION = 30


class Segment(NamedTuple):
    """What an option adds to a lap, and how often a lap plays it; or one round of a loop, with no plays."""

    reward: fmpq
    time: fmpq
    plays: fmpq

    def repeated(self, times: fmpq) -> "Segment":
        return Segment(self.reward * times, self.time * times, self.plays * times)


@dataclass(frozen=True)
class GainRow:
    """Gain > β, as a row over the option played at each choosing state."""

    groups: list[list[int]]
    row: RoundedRow


@dataclass(frozen=True)
class SeriesCycle:
    """The visits per lap of each choosing state, and for each of those states, the segments of its options."""

    options: Options
    visits: dict[int, fmpq]
    segments: list[dict[int, Segment]]

    def gain_row(self, beta: fmpq, bits: int) -> GainRow:
        """What each option loses against the first of its state must sum to less than what those first ones earn."""
        means = self.options.means
        values_by_state = self.values(beta)
        losses = {}
        kernel_parts = []
        bound = ZERO
        for segments, values in zip(self.segments, values_by_state, strict=True):
            (first, base), *others = values.items()
            bound += base
            for option, value in others:
                losses[option] = loss = base - value
                kernel_parts.append(loss + segments[option].plays * (means[option] - means[first]))
        groups = [list(values) for values in values_by_state]
        terms = {option: (loss, loss) for option, loss in losses.items()}
        natural_units = map(common_unit, [kernel_parts, losses.values()])
        scale = sum(map(abs, losses.values()), ZERO) or abs(bound)
        return GainRow(groups, round_row(groups, terms, (bound, bound), natural_units, scale, bits))

    def values(self, beta: fmpq) -> list[dict[int, fmpq]]:
        """What each option that is worth playing adds to a lap's total of reward − β."""
        values_by_state = []
        winning_loops = []
        for segments in self.segments:
            values = {}
            for option, segment in segments.items():
                value = segment.reward - beta * segment.time
                if segment.plays:
                    values[option] = value
                elif value > 0:
                    winning_loops.append((values, option))
            values_by_state.append(values)
        if winning_loops:
            # A loop above β wins alone, so it is worth more than a lap can lose.
            sizes = (abs(value) for values in values_by_state for value in values.values())
            decisive = sum(sizes, ONE)
            for values, option in winning_loops:
                values[option] = decisive
        return values_by_state

    def shortest_lap(self) -> fmpq:
        return sum(map(min, self._times()), ZERO)

    def gain_ceiling(self, beta: fmpq, surplus: fmpq) -> fmpq:
        """The most gain there can be, if Σ ν·(reward − β·time) is at most ``surplus`` > 0."""
        return max([beta + surplus / self.shortest_lap(), *self._loop_gains()])

    def least_excess(self, beta: fmpq, bits: int) -> fmpq:
        """How far above β any gain above it must be, since an exact row leaves a gap below its bound; else 0."""
        row = self.gain_row(beta, bits).row
        if not row.exact:
            return ZERO
        gap = row.bound[0] - row.unit * row.limit - row.residues[1]
        longest_lap = sum(map(max, self._times()), ZERO)
        return min([gap / longest_lap, *(gain - beta for gain in self._loop_gains() if gain > beta)])

    def _times(self) -> list[list[fmpq]]:
        return [[segment.time for segment in own.values() if segment.plays] for own in self.segments]

    def _loop_gains(self) -> list[fmpq]:
        return [loop.reward / loop.time for own in self.segments for loop in own.values() if not loop.plays]


def find_cycle(options: Options, deadline: Deadline) -> SeriesCycle | None:
    """The cycle on which the choices lie, or None if they are not in series."""
    deadline.check()
    offered = options.by_state(options.domains)
    choosing = [state for state, choices in enumerate(offered) if len(choices) > 1] or [0]
    outcomes = _eliminate_forced_states(options, offered, choosing, deadline)
    if outcomes is None:
        return None
    deadline.check()
    exits: dict[int, Row] = {}
    segments: dict[int, dict[int, Segment]] = {state: {} for state in choosing}
    for state in choosing:
        for option in offered[state]:
            onward = outcomes[option]
            segment = Segment(onward.pop(_REWARD), onward.pop(_TIME), ONE)
            # With one choosing state, each return to it ends a lap.
            if state in onward and len(choosing) > 1:
                leaves = ONE - onward.pop(state)
                segment = segment.repeated(ONE / leaves) if leaves else segment._replace(plays=ZERO)
                onward = {target: p / leaves for target, p in onward.items()}
            if onward and exits.setdefault(state, onward) != onward:
                return None
            segments[state][option] = segment
    # The chain of exits is irreducible, so single exits make one cycle.
    if all(len(row) == 1 for row in exits.values()):
        return SeriesCycle(options, dict.fromkeys(choosing, ONE), list(segments.values()))
    position = {state: i for i, state in enumerate(choosing)}
    rows = [{position[target]: p for target, p in exits[state].items()} for state in choosing]
    [shares] = Chain(rows, deadline).invariant_measures
    visits = {state: shares[i] / shares[0] for state, i in position.items()}
    per_lap = [{o: segment.repeated(visits[s]) for o, segment in own.items()} for s, own in segments.items()]
    return SeriesCycle(options, visits, per_lap)


def _eliminate_forced_states(
    options: Options, offered: Sequence[Sequence[int]], choosing: Sequence[int], deadline: Deadline
) -> dict[int, Row] | None:
    """For each option of a choosing state: the next choosing state, and the reward and time until then."""
    rows = {
        o: {**options.rows[o], _REWARD: options.means[o], _TIME: ONE} for choices in offered for o in choices
    }
    kept = set(choosing)
    entering: dict[int, set[int]] = {state: set() for state in range(len(offered)) if state not in kept}
    for option in rows:
        for target in options.rows[option]:
            if target in entering:
                entering[target].add(option)
    allowance = _USUAL_WORK_PER_OPTION * len(rows)
    for state in sorted(entering, key=lambda s: len(entering[s])):
        [own] = offered[state]
        row = rows.pop(own)
        sources = entering.pop(state) - {own}
        if state in row:
            leaves = ONE - row.pop(state)
            row = {target: p / leaves for target, p in row.items()}
        for target in row:
            if target in entering:
                entering[target].discard(own)
                entering[target] |= sources
        for source in sources:
            entries = rows[source]
            share = entries.pop(state)
            for target, p in row.items():
                entries[target] = entries[target] + share * p if target in entries else share * p
        work = len(sources) * len(row)
        if 0 <= allowance < work and _exits_differ(options, offered, kept, deadline):
            return None
        allowance -= work
        if allowance < 0:
            deadline.check()
    return rows


def _exits_differ(
    options: Options, offered: Sequence[Sequence[int]], kept: set[int], deadline: Deadline
) -> bool:
    """A cheap proof that choices are not in series, for when elimination fills in.

    In series, one move changes the expected label of the next choosing state by amounts that are proportional
    across options, whatever the labels are. Two random labellings almost surely show it when they are not.
    """
    forced = {s: options.rows[choices[0]] for s, choices in enumerate(offered) if s not in kept}
    system = TransientSystem(forced, deadline)
    generator = random.Random(0)
    drifts = []
    for _ in range(2):
        labels = [fmpq(generator.getrandbits(20)) if s in kept else ZERO for s in range(len(offered))]
        reached = system.solve(
            [expectation(forced[s], labels) if s in forced else z for s, z in enumerate(labels)]
        )
        drifts.append(
            {o: expectation(options.rows[o], reached) - labels[s] for s in kept for o in offered[s]}
        )
    one, other = drifts
    return any(
        one[o] * other[offered[s][0]] != other[o] * one[offered[s][0]] for s in kept for o in offered[s]
    )

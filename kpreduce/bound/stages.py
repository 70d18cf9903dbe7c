"""Closing the bracket on the pairs that have no closed form: cutting planes below, and ever tighter trees above."""

import math
import time
from dataclasses import dataclass

import numpy as np

from kpreduce.bound.boxes.restricted import new_pool
from kpreduce.bound.boxes.tree import Tree
from kpreduce.bound.cuts.bracket import Bracket, Effort, PotentialProof
from kpreduce.bound.cuts.cutting import CuttingPlanes
from kpreduce.bound.cuts.master import cheapest_above
from kpreduce.bound.cuts.potential_bound import bound_by_potential, plain_potentials, tuned_potential
from kpreduce.bound.model.measures import made_invariant
from kpreduce.bound.model.minor import Minor
from kpreduce.bound.pool.pool import Pool
from kpreduce.checker.bound.certificate import scaled_information
from kpreduce.checker.bound.tables import Floats
from kpreduce.errors import LimitReached, Stop
from kpreduce.exact.numbers import ZERO
from kpreduce.limits import Deadline

# Of a stage's tolerance, the cutting planes may leave the first share open, and top-ups may use the second.
_FOR_CUTS = 0.1
_FOR_TOP_UPS = 0.1
# The cutting planes settle to the first of these before any tree is tried, and to at least the second after.
_FIRST_TOLERANCE = 0.02
_LATER_TOLERANCE = 0.002
# With more nodes than this the first tree may take long, so a better bound to fall back on is worth its time.
_SURELY_QUICK = 12
# The first tree aims at no less than this gap, and is given up after about this many pairs in all its boxes.
_FIRST_GAP = 0.3
_FIRST_WORK = 600_000
_WIDEST_GAP = 100.0
# Each tree should have about this many times the boxes of the last, or else `_FEW_BOXES`.
_GROWTH = 5
_FEW_BOXES = 3000
# Where trees are tiny, the default effort ends with one at this gap, which fixes every digit that is printed.
_POLISHED = 2e-9
# Boxes are taken to go as this power of 1/gap until two trees show it, and never as less than the second.
_FIRST_POWER = 1.5
_LEAST_POWER = 0.3
# A failed leap shows that it is more like this.
_STEEP_POWER = 3.0
# A tree is sized to take at most this share of the time that is left.
_OF_TIME_LEFT = 0.8
_CLOCK_TICK = 1e-3
# A leap to the goal is given up once this share of the time is left, which goes to smaller steps.
_KEPT_FROM_LEAP = 0.55
# The pool may grow for this share of the last tree's time, if that is more than the second, in seconds.
_FOR_GROWING = 0.3
_WORTH_GROWING = 0.5
# A stage narrows the gap by a factor between these.
_LEAST_NARROWING = 1.05
_MOST_NARROWING = 100
# The search gives up after this many stages in a row that each leave over `_PROGRESS` of the gap.
_MOST_FRUITLESS = 4
_PROGRESS = 0.97
# A Gaussian mean that restrictions tie to others needs some visits, or floats cannot price it. All such visits
# together cost this share of the tolerance.
_FOR_FLOORS = 0.02


@dataclass(frozen=True)
class _Stage:
    gap: float
    boxes: int
    seconds: float


def close_rest(minor: Minor, bracket: Bracket, effort: Effort, deadline: Deadline) -> None:
    """Narrow the bracket to ``effort.goal``, or raise `LimitReached`. The minor must be centred."""
    pool = new_pool(minor)
    pool.aim_at(_FIRST_TOLERANCE)
    # A pair needs about this many visits to rule out a change the size of its slack.
    natural = 1 / minor.tables.pairs["slack"] ** 2
    pool.seed(natural, deadline)
    if not len(pool.guesses):
        if (harmless := minor.harmless_potential(minor.pairs, deadline)) is not None:
            bracket.offer({}, None, PotentialProof(harmless, {}))
            return
        _prove_upper(pool, 0 * natural, _FIRST_GAP, bracket, deadline)
        if bracket.rest.upper == 0:
            return
    if not np.isfinite(pool.informations(natural, deadline)).any():
        bound_by_potential(minor, minor.potential, bracket, deadline)
        raise LimitReached(Stop.PRECISION)
    planes = CuttingPlanes(pool, natural, bracket, deadline)
    with planes.keeping_lower_bound():
        planes.raise_lower(deadline)
        for potential in plain_potentials(minor):
            bound_by_potential(minor, potential, bracket, deadline)
        if _is_tuned_at_once(minor):
            bound_by_potential(minor, tuned_potential(minor, deadline), bracket, deadline)
        planes.settle_and_grow(_FIRST_TOLERANCE, deadline)
        planes.raise_lower(deadline)
        _run_stages(planes, bracket, effort, deadline)


def _is_tuned_at_once(minor: Minor) -> bool:
    return minor.size > _SURELY_QUICK and minor.reference.rows_move(minor.pairs)


def _run_stages(planes: CuttingPlanes, bracket: Bracket, effort: Effort, deadline: Deadline) -> None:
    minor, fruitless = planes.pool.minor, 0
    stages: list[_Stage] = []
    # After a leap has failed, the next waits for this many stages in all.
    stages_before_leap = 1
    while not bracket.within(effort.goal):
        if bracket.within(effort.enough):
            deadline.shorten(effort.spare_seconds)
        if stages:
            _keep_growing(planes, _FOR_GROWING * stages[-1].seconds, deadline)
        before = bracket.gap
        goal = float(effort.enough if before > float(effort.enough) else effort.goal)
        gap, in_reach = _next_gap(
            stages, before, goal, deadline, _FIRST_POWER if stages_before_leap == 1 else _STEEP_POWER
        )
        leaps = in_reach and gap > goal and len(stages) >= stages_before_leap
        reserve = _KEPT_FROM_LEAP * deadline.remaining() if leaps and deadline.remaining() < math.inf else 0.0
        most_boxes = math.inf if stages or fruitless else _FIRST_WORK / len(minor.pairs)
        # A stage that has just missed its gap is tried again with more room for top-ups.
        aim = (goal if leaps else gap) / 2**fruitless
        stage = _run_stage(planes, aim, bracket, deadline, most_boxes, reserve)
        if stage and stage.boxes > most_boxes:
            # The first tree was too large, so start again from a better bound to fall back on.
            if not _is_tuned_at_once(minor):
                bound_by_potential(minor, tuned_potential(minor, deadline), bracket, deadline)
            stages = [
                _Stage(min(bracket.gap, _WIDEST_GAP), 1 + stage.boxes // _GROWTH, stage.seconds / _GROWTH)
            ]
        elif deadline.remaining() < reserve and bracket.gap > gap:
            stages_before_leap = len(stages) + 2
        else:
            stages += [stage] if stage else []
            progressed = bracket.gap <= gap or bracket.gap < _PROGRESS * before
            fruitless = 0 if progressed else fruitless + 1
        if fruitless == _MOST_FRUITLESS:
            bound_by_potential(minor, tuned_potential(minor, deadline), bracket, deadline)
            raise LimitReached(Stop.PRECISION)
    if effort.polish and all(stage.boxes < _FEW_BOXES / _GROWTH for stage in stages):
        _run_stage(planes, _POLISHED, bracket, deadline, _FEW_BOXES, 0.0)


def _keep_growing(planes: CuttingPlanes, seconds: float, deadline: Deadline) -> None:
    """Switches of action are partly drawn at random, so where trees take long, more rounds are worth their time."""
    end, value = time.monotonic() + seconds, 0.0
    while (
        seconds > _WORTH_GROWING
        and time.monotonic() < end
        and planes.master.value > value * (1 + _LATER_TOLERANCE / 10)
    ):
        value = planes.master.value
        planes.settle_and_grow(_LATER_TOLERANCE, deadline)


def _run_stage(
    planes: CuttingPlanes,
    gap: float,
    bracket: Bracket,
    deadline: Deadline,
    most_boxes: float,
    reserve: float,
) -> _Stage | None:
    """Settle the cutting planes and, unless that is enough, prove their measure informative to within ``gap``."""
    tolerance = bracket.tolerance(gap)
    settled = min(_FOR_CUTS * tolerance, _LATER_TOLERANCE)
    planes.settle_and_grow(settled, deadline)
    if planes.master.value > float(bracket.rest.lower) * (1 + _FOR_CUTS * settled):
        planes.raise_lower(deadline)
    if bracket.gap <= gap:
        return None
    allowed = float(bracket.rest.lower) * (1 + (1 - _FOR_TOP_UPS) * bracket.tolerance(gap))
    spare = max(1 - planes.cost / allowed if allowed else 0, tolerance / (1 + tolerance) / 4)
    start = time.monotonic()
    boxes = _prove_upper(planes.pool, planes.measure, spare, bracket, deadline, most_boxes, reserve)
    return _Stage(gap, boxes, time.monotonic() - start)


def _next_gap(
    stages: list[_Stage], reached: float, goal: float, deadline: Deadline, power: float
) -> tuple[float, bool]:
    """A gap whose tree should take a few times as long as the last, and end in time, if boxes go as a power of it.

    Two stages show that power better than the guess ``power``. It falls as the gap does, since the last boxes around
    each tight class come cheap. So this also returns whether a leap to the goal is within reach at half the power.
    """
    if not stages:
        return max(goal, min(reached / 2, max(_FIRST_GAP, reached / 4), _WIDEST_GAP)), False
    last = stages[-1]
    if len(stages) > 1 and stages[-2].gap > last.gap:
        power = max(
            math.log(last.boxes / stages[-2].boxes) / math.log(stages[-2].gap / last.gap), _LEAST_POWER
        )
    affordable = _OF_TIME_LEFT * deadline.remaining() / max(last.seconds, _CLOCK_TICK)
    growth = min(max(_GROWTH, _FEW_BOXES / last.boxes), affordable)
    reach = min(growth * _GROWTH, affordable) ** (1 / power)
    if reach > last.gap / goal:
        return goal, True
    narrowing = min(max(growth ** (1 / power), _LEAST_NARROWING), _MOST_NARROWING)
    return max(goal, min(last.gap / narrowing, reached / _LEAST_NARROWING)), reach**2 > last.gap / goal


def _prove_upper(
    pool: Pool,
    measure: Floats,
    spare: float,
    bracket: Bracket,
    deadline: Deadline,
    most_boxes: float = math.inf,
    reserve: float = 0.0,
) -> int:
    """Prove that a measure has information 1 − ``spare``, with what top-ups it needs. Returns the boxes used."""
    minor, pairs = pool.minor, pool.tables.pairs
    tied = (pairs["variance"] > 0) & (pairs["last_term"] > pairs["first_term"])
    floors = tied * _FOR_FLOORS * spare * (measure @ pairs["slack"]) / len(pairs) / pairs["slack"]
    tree = Tree(pool, np.maximum(measure, floors), 1 - spare, 1.0, top_up=True)
    if (proof := tree.prove(deadline, most_boxes, reserve)) is not None:
        visits = proof.visits
        if (visits != measure).any():
            visits = cheapest_above(minor, visits, deadline).measure
        masses = made_invariant(minor, visits, deadline)
        by_pair = [masses.get(pair, ZERO) for pair in range(len(minor.rows))]
        bracket.offer(masses, scaled_information(minor, proof.visits, proof.information, by_pair), proof)
    return tree.boxes

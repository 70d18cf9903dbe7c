"""Proving that a measure is informative, by a branch and bound that tops the measure up where it is not."""

from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from flint import fmpq

from kpreduce.bound.boxes import branching
from kpreduce.bound.boxes.terms import first_prices, workspace
from kpreduce.bound.pool.pool import Pool, positive
from kpreduce.checker.bound.boxes import (
    CLOSE,
    HARMLESS,
    HIGH,
    LOW,
    MAX_DEPTH,
    PRICES,
    SPLIT,
    root_box,
    split,
    tree_information,
)
from kpreduce.checker.bound.certificate import MAX_STEPS, packed
from kpreduce.checker.bound.tables import Floats, Tables, interpreted
from kpreduce.errors import LimitReached, Stop
from kpreduce.limits import Deadline

# The Newton system is dense in the prices of restrictions, and stored whole.
MAX_PRICES = 3000
# A slice of the search handles about this many pairs in all, and this many boxes more.
_SLICE = 30_000
_LEAST_SLICE = 4
_STEPS_AT_ONCE = 2**17
_WALKERS = 2
# A box that resists is split at once if an interval spans the first share of the slack, and as a last resort if it
# spans the second.
_WIDE = 0.05
_NARROW = 1e-4
_UNEVEN = 0.47
# Shares that seem to have used this share of the spare information are a start for the local search.
_WORTH_A_LOOK = 0.1
# A model is topped up once it has used this share of the spare information, to what leaves it this share.
_ALARM = 0.5
_TOPPED_UP = 0.25
_MOST_TOP_UPS = 40
# A box that resists with no model to blame gets visits that cost this share of the spare, and twice that next time.
_FIRST_BLIND_TOP_UP = 1e-3
# Entries outside a row's support are smoothed at a cost of about this share of the spare information.
_BLUR = 1e-3
# Prices this many times the target make a box's bound all but a statement about flows.
_FLOW_PRICE = 1e9
# The proof aims this far above its target, for what the checker's rounding may take.
_ROUNDING = 1e-12
# The search for a model waits at most this many boxes after one that found nothing.
_MOST_QUIET = 512


@dataclass(frozen=True)
class TreeProof:
    """Under ``visits``, every confusing model has ``information``, as the checker has confirmed."""

    potential: list[fmpq]
    visits: Floats
    steps: Floats
    harmless: list[list[fmpq]]
    information: float

    def evidence(self) -> dict[str, Any]:
        lists = {"visits": packed(self.visits), "steps": packed(self.steps)}
        return {"potential": self.potential, "harmless": self.harmless, **lists}


@dataclass
class _Stretch:
    """The steps that close one box, less what another walker has taken from it, and their exact potentials."""

    chunks: list[Floats] = field(default_factory=list)
    harmless: list[list[fmpq]] = field(default_factory=list)


class _Walker:
    """A depth-first walk over some of the tree. It has no box while ``depth`` is −1."""

    def __init__(self, tables: Tables) -> None:
        width, shape = len(first_prices(tables)), root_box(tables).shape
        if width > MAX_PRICES:
            raise LimitReached(Stop.SIZE)
        stacks = np.zeros((MAX_DEPTH, *shape)), np.zeros((MAX_DEPTH, width))
        steps = np.zeros(_STEPS_AT_ONCE + 8 * (len(tables.pairs) + width))
        self.walk = branching.Walk(*stacks, steps, np.zeros(len(tables.pairs)), workspace(tables))
        self.depth = -1
        self.stretch = _Stretch()
        # How many boxes to leave between searches for a model, and how many have passed since the last.
        self.quiet = self.waited = 0
        self.restarted = b""

    def take_last_box(self, other: "_Walker") -> None:
        """Take the box that another walker would come to last."""
        for own, theirs in zip(self.walk[:2], other.walk[:2], strict=True):
            own[0] = theirs[0]
            theirs[: other.depth] = theirs[1 : other.depth + 1]
        self.depth, self.stretch = 0, _Stretch()
        other.depth -= 1


class Tree:
    """One proof that ``visits`` has the information ``target``, where the pool's models have at least ``least``.

    Models that the proof meets join the pool. With ``top_up``, one that has too little information gets more
    visits. More visits never tell less, so the boxes closed so far stay closed, and the tree is kept.

    A large tree is walked by two threads. They meet after each slice, so the proof does not depend on their speed.
    """

    def __init__(self, pool: Pool, visits: Floats, target: float, least: float, top_up: bool) -> None:
        self._pool = pool
        self._tables = pool.tables
        self._visits = visits.copy()
        self._target = target * (1 + _ROUNDING)
        self._least = least
        self._spare = least - target
        self._top_up = top_up
        self._blur = _BLUR * self._spare
        first = _Walker(self._tables)
        first.walk.boxes[0], first.walk.prices[0] = (
            root_box(self._tables),
            first_prices(self._tables) * target,
        )
        first.depth = 0
        self._walkers = [first]
        self._stretches = [first.stretch]
        self._written = 0
        self._stuck_top_ups = 0
        self.boxes = 0

    def prove(self, deadline: Deadline, most_boxes: float = np.inf, reserve: float = 0.0) -> TreeProof | None:
        """None if a model has too little information and may not be topped up, or if the tree is given up.

        That is after ``most_boxes``, or once only ``reserve`` seconds are left.
        """
        self._bound_by_routes(self._walkers[0], deadline)
        with ThreadPoolExecutor(_WALKERS - 1) as threads:
            while busy := self._busy_walkers():
                deadline.check()
                if self.boxes > most_boxes or deadline.remaining() < reserve:
                    return None
                others = [threads.submit(copy_context().run, self._explore, walker) for walker in busy[1:]]
                outcomes = [self._explore(busy[0]), *(other.result() for other in others)]
                for walker, outcome in zip(busy, outcomes, strict=True):
                    if not self._go_on(walker, *outcome, deadline):
                        return None
        steps = np.concatenate([chunk for stretch in self._stretches for chunk in stretch.chunks])
        harmless = [potential for stretch in self._stretches for potential in stretch.harmless]
        minor = self._pool.minor
        information = tree_information(minor, self._tables, self._visits, steps, harmless, deadline)
        return TreeProof(minor.potential, self._visits, steps, harmless, information)

    def _busy_walkers(self) -> list[_Walker]:
        """The walkers that have a box, once an idle one has taken one from another."""
        if len(self._walkers) < _WALKERS and self.boxes * len(self._visits) > _SLICE:
            self._walkers.append(_Walker(self._tables))
        for walker in self._walkers:
            deepest = max(self._walkers, key=lambda other: other.depth)
            if walker.depth < 0 < deepest.depth:
                walker.take_last_box(deepest)
                place = next(k for k, stretch in enumerate(self._stretches) if stretch is deepest.stretch)
                self._stretches.insert(place + 1, walker.stretch)
        return [walker for walker in self._walkers if walker.depth >= 0]

    def _explore(self, walker: _Walker) -> tuple[int, int, int, float]:
        levels = self._target, self._least - _WORTH_A_LOOK * self._spare, self._blur
        limits = walker.quiet - walker.waited, _LEAST_SLICE + _SLICE // len(self._visits)
        ending, walker.depth, written, handled, bound = branching.explore(
            self._tables, walker.walk, self._visits, walker.depth, *levels, *limits
        )
        return ending, written, handled, bound

    def _go_on(
        self, walker: _Walker, ending: int, written: int, handled: int, bound: float, deadline: Deadline
    ) -> bool:
        """Keep a slice's steps, and deal with what ended it. Returns whether the proof can still succeed."""
        self._write(walker, walker.walk.steps[:written])
        self.boxes += handled
        walker.waited += handled
        if ending == branching.PAUSED:
            return True
        if (found := self._look_for_model(walker, deadline)) is None:
            return False
        walker.quiet = walker.quiet // 2 if found else min(2 * walker.quiet + 1, _MOST_QUIET)
        walker.waited = 0
        return found or ending != branching.STUCK or self._unstick(walker, bound, deadline)

    def _write(self, walker: _Walker, steps: Floats) -> None:
        walker.stretch.chunks.append(steps.copy())
        self._written += len(steps)
        if self._written > MAX_STEPS:
            raise LimitReached(Stop.CERTIFICATE_SIZE)

    def _bound_by_routes(self, walker: _Walker, deadline: Deadline) -> None:
        """With known rows, no share passes 1 over the least slack spent between two plays of its pair."""
        tables, walk = self._tables, walker.walk
        if tables.pairs["row_moves"].any():
            return
        prices = np.zeros(walk.prices.shape[1])
        size, price = len(tables.peaks), _FLOW_PRICE * self._target
        prices[size + 1] = -price
        for costs in self._pool.routes[1]:
            deadline.check()
            # Costs that are a little short leave every pair's term positive, whatever their rounding.
            prices[:size] = -price * costs * (1 - 1 / _FLOW_PRICE)
            self._write(
                walker,
                walk.steps[: branching.tighten(tables, walk, self._visits, prices, self._target, self._blur)],
            )

    def _look_for_model(self, walker: _Walker, deadline: Deadline) -> bool | None:
        """Search from the last box's shares. Returns whether visits were added; None if they may not be."""
        pool, size = self._pool, len(self._tables.peaks)
        prices, weights = walker.walk.prices[walker.depth], positive(self._visits)
        potential = prices[:size] / prices[size]
        below = self._least - _WORTH_A_LOOK * self._spare
        numbers = pool.admit_shares(walker.walk.shares, potential, weights, below, deadline)
        added = False
        for number in numbers:
            for _ in range(_MOST_TOP_UPS):
                [information] = pool.informations(positive(self._visits), deadline, [number])
                if information >= self._least - _ALARM * self._spare:
                    break
                if not self._top_up:
                    if information < self._target:
                        return None
                    break
                self._add_visits(number, self._least - _TOPPED_UP * self._spare - information)
                added = True
        return added

    def _add_visits(self, number: int, information: float) -> None:
        """Play a model's class for as long as gives this much more information, to first order."""
        guess, proposal = self._pool.guesses[number], self._pool.proposal(number)
        played = guess[guess["member"] > 0]
        shares = np.bincount(played["pair"], played["share"], len(self._visits))
        self._visits += shares * information / (shares[proposal.pairs] @ proposal.divergences)

    def _unstick(self, walker: _Walker, bound: float, deadline: Deadline) -> bool:
        """Deal with a box that floats cannot close or split. Returns whether that was possible."""
        minor, walk = self._pool.minor, walker.walk
        if self._split_widest(walker, _WIDE):
            return True
        if walker.restarted != walk.boxes[walker.depth].tobytes():
            # Inherited prices may have run off along a ray.
            walker.restarted = walk.boxes[walker.depth].tobytes()
            walk.prices[walker.depth] = first_prices(self._tables) * self._target
            return True
        left = [minor.pairs[x] for x in np.flatnonzero(walk.boxes[walker.depth, HIGH])]
        # Rounding cannot tell a class that just fails to beat g★, at the limits of its laws, from one that does.
        if (potential := minor.harmless_potential(left, deadline)) is not None:
            walker.stretch.harmless.append(potential)
            self._write(walker, np.array([HARMLESS], float))
        elif self._split_widest(walker, _NARROW):
            return True
        elif self._top_up and bound < self._target - self._spare and self._stuck_top_ups < _MOST_TOP_UPS:
            cost = self._visits @ self._tables.pairs["slack"] or 1.0
            self._visits += walk.shares * cost * self._spare * _FIRST_BLIND_TOP_UP * 2**self._stuck_top_ups
            self._stuck_top_ups += 1
            return True
        elif self._top_up and bound > 0:
            self._target = bound
            self._write(walker, np.array([PRICES, *walk.prices[walker.depth, :-1], CLOSE]))
        else:
            return False
        walker.depth -= 1
        return True

    def _split_widest(self, walker: _Walker, least_width: float) -> bool:
        """Split the widest interval, in units of slack, if it is wide enough."""
        pairs, depth = self._tables.pairs, walker.depth
        boxes, prices = walker.walk.boxes, walker.walk.prices
        low, high = boxes[depth, [LOW, HIGH], : len(pairs)]
        widths = (high - low) * pairs["slack"]
        if widths[x := int(widths.argmax())] < least_width or depth + 1 == MAX_DEPTH:
            return False
        # An uneven split keeps off the simple fractions at which the shares of a cycle lie.
        point = low[x] + (high[x] - low[x]) * _UNEVEN
        self._write(walker, np.array([SPLIT, x, point, point]))
        interpreted(split)(pairs.view(np.recarray), boxes, depth, x, point, point)
        prices[depth + 1] = prices[depth]
        walker.depth += 1
        return True

"""The inner loops. They run as they stand on lists of Python integers, and compiled on int64 arrays.

A state is the change in weight, value and loss made by some moves. A list of states rises in both weight and
value. Nothing here multiplies two large numbers: a rate is a loss per unit, rounded down, and is multiplied
only by an amount within its own move.
"""

from typing import Any, NamedTuple

Column = Any  # a list of integers, or an int64 array

# A trail holds the index of a state in the last list kept and, from this bit up, the moves made since.
TRAIL_UNIT = 2**32
# The two ladders' ends come first among the moves.
SHEDDING, GAINING = 0, 1
# The cursor's cells: where the sweep stands, and how far the merge in hand has come.
POSITION, START, END, UNIT, MOVE, MERGED, STAYING, MOVING, WRITTEN = range(9)


class States(NamedTuple):
    weight: Column
    value: Column
    loss: Column
    trail: Column


class Moves(NamedTuple):
    """Stage s offers the moves from ``first[s]`` up to ``first[s + 1]``.

    ``amount`` is the weight that a move sheds or the value that it gains, and ``rate`` its loss per unit of that.
    """

    first: Column
    weight: Column
    value: Column
    loss: Column
    amount: Column
    rate: Column


class Route(NamedTuple):
    """One sweep's way through the stages.

    ``above`` and ``below`` link the moves still to come into two ladders, by rate. For each position, ``units``
    has its digit's place in a trail (0 if it was skipped), and ``starts`` and ``ends`` the list kept before it.
    """

    order: Column
    above: Column
    below: Column
    units: Column
    starts: Column
    ends: Column
    cursor: Column


class Goal(NamedTuple):
    """A state lives while the moves to come may bring it within ``room`` and up to ``need``, under ``limit`` of loss.

    Weights that agree but for their last ``grain`` bits share one state, which has the best of each of their numbers.
    A list is kept whenever its trails would pass ``stride`` combinations of moves.
    """

    room: int
    need: int
    limit: int
    grain: int
    stride: int


def advance(
    moves: Moves,
    route: Route,
    states: States,
    guide: Route,
    guide_states: States,
    goal: Goal,
    stop: int,
    budget: int,
) -> int:
    """Sweep on until the budget, the stages, the states or the space run out, and return the work done.

    The guide swept the same stages from the other end. Where it kept a list, a state needs a partner in it.
    """
    order, above, below, units, starts, ends, cursor = route
    work = 0
    while cursor[POSITION] < stop and cursor[START] < cursor[END] and work < budget:
        position, start, end = cursor[POSITION], cursor[START], cursor[END]
        first, last = moves.first[order[position]], moves.first[order[position] + 1]
        if not cursor[MOVE]:
            work += 1 + last - first
            for move in range(first, last):
                above[below[move]], below[above[move]] = above[move], below[move]
            if moves.loss[first] >= goal.limit:
                cursor[POSITION] += 1
                continue
            if cursor[UNIT] // TRAIL_UNIT * (last - first + 1) > goal.stride:
                cursor[UNIT] = TRAIL_UNIT
            if cursor[UNIT] == TRAIL_UNIT:
                starts[position], ends[position] = start, end
            units[position] = cursor[UNIT]
            cursor[MOVE], cursor[STAYING], cursor[MOVING] = first, start, start
        if space_needed(cursor) > len(states.weight):
            break
        mirror = len(order) - 1 - position
        work += merge(
            moves, route, states, guide_states, guide.starts[mirror], guide.ends[mirror], goal, budget
        )
        if cursor[MOVING] < end or cursor[STAYING] < (end if cursor[MOVE] == first else cursor[MERGED]):
            break
        cursor[MOVE] += 1
        if cursor[MOVE] < last and moves.loss[cursor[MOVE]] < goal.limit:
            cursor[STAYING], cursor[MOVING] = end, start
            top = slide(states, cursor[MERGED], cursor[WRITTEN], end)
        else:
            start = end if cursor[UNIT] == TRAIL_UNIT else start
            top = slide(states, cursor[MERGED], cursor[WRITTEN], start)
            cursor[POSITION], cursor[START], cursor[END], cursor[MOVE] = position + 1, start, top, 0
            cursor[UNIT] *= last - first + 1
        cursor[MERGED] = cursor[WRITTEN] = top
    return work


def space_needed(cursor: Column) -> int:
    size = cursor[END] - cursor[START]
    needed: int = cursor[MERGED] + max(size, cursor[MERGED] - cursor[END]) + size
    return needed


def slide(states: States, start: int, end: int, to: int) -> int:
    """Move a list down, and return where it then ends."""
    if to < start:
        for column in states.weight, states.value, states.loss, states.trail:
            source, target = column[start:end], to
            for number in source:
                column[target] = number
                target += 1
    return to + end - start


def merge(
    moves: Moves,
    route: Route,
    states: States,
    partners: States,
    partners_start: int,
    partners_end: int,
    goal: Goal,
    budget: int,
) -> int:
    """Merge the stage's states so far with those that make the cursor's move, and write out the live ones."""
    weights, values, losses, trails = states
    partner_weights, partner_values, partner_losses, _ = partners
    amounts, rates, above, below, cursor = moves.amount, moves.rate, route.above, route.below, route.cursor
    room, need, limit, grain, _ = goal
    move, end, output, written = cursor[MOVE], cursor[END], cursor[MERGED], cursor[WRITTEN]
    added_weight, added_value, added_loss = moves.weight[move], moves.value[move], moves.loss[move]
    digit = move - moves.first[route.order[cursor[POSITION]]] + 1
    mark, fresh = digit * cursor[UNIT], cursor[UNIT] == TRAIL_UNIT
    staying, moving = cursor[STAYING], cursor[MOVING]
    staying_end = end if digit == 1 else output
    # On each ladder: the move in part made, the amount and the loss before it, and the amount after it.
    shed_rung, gain_rung = above[SHEDDING], above[GAINING]
    shed_low = shed_paid = gain_low = gain_paid = 0
    shed_high, gain_high = amounts[shed_rung], amounts[gain_rung]
    heaviest = partners_end - 1
    work = 0
    while work < budget:
        if moving < end and (staying == staying_end or weights[moving] + added_weight < weights[staying]):
            weight, value = weights[moving] + added_weight, values[moving] + added_value
            loss, trail = losses[moving] + added_loss, (moving if fresh else trails[moving]) + mark
            moving += 1
        elif staying < staying_end:
            weight, value, loss = weights[staying], values[staying], losses[staying]
            trail = staying if fresh and digit == 1 else trails[staying]
            staying += 1
        else:
            break
        work += 1
        top = written - 1
        if loss >= limit or (written > output and value <= values[top] and loss >= losses[top]):
            continue

        excess = weight - room
        if excess > 0:
            while excess > shed_high and shed_paid < limit and shed_rung != SHEDDING:
                shed_low, shed_paid = shed_high, shed_paid + amounts[shed_rung] * rates[shed_rung]
                shed_rung = above[shed_rung]
                shed_high += amounts[shed_rung]
                work += 1
            if excess > shed_high or loss + shed_paid + (excess - shed_low) * rates[shed_rung] >= limit:
                continue

        shortfall = need - value
        if shortfall > 0:
            while shortfall > gain_high and gain_paid < limit and gain_rung != GAINING:
                gain_low, gain_paid = gain_high, gain_paid + amounts[gain_rung] * rates[gain_rung]
                gain_rung = above[gain_rung]
                gain_high += amounts[gain_rung]
                work += 1
            while shortfall <= gain_low:
                gain_rung = below[gain_rung]
                gain_high, gain_low = gain_low, gain_low - amounts[gain_rung]
                gain_paid -= amounts[gain_rung] * rates[gain_rung]
            if shortfall > gain_high or loss + gain_paid + (shortfall - gain_low) * rates[gain_rung] >= limit:
                continue

        if partners_end:
            while heaviest >= partners_start and partner_weights[heaviest] > -excess:
                heaviest -= 1
            partner = heaviest
            while (
                partner >= partners_start
                and partner_values[partner] >= shortfall
                and partner_losses[partner] >= limit - loss
            ):
                partner -= 1
            work += (heaviest - partner) >> 3
            if partner < partners_start or partner_values[partner] < shortfall:
                continue

        if written > output and (value <= values[top] or weight >> grain == weights[top] >> grain):
            losses[top] = min(losses[top], loss)
            if value > values[top]:
                values[top], trails[top] = value, trail
        else:
            weights[written], values[written], losses[written], trails[written] = weight, value, loss, trail
            written += 1
    cursor[STAYING], cursor[MOVING], cursor[WRITTEN] = staying, moving, written
    return work


def pair(
    left: States, left_start: int, left_end: int, right: States, right_start: int, right_end: int, room: int
) -> tuple[int, int]:
    """The most valuable two states, one of each list, that fit the room together; or (-1, -1)."""
    found, best = (-1, -1), 0
    partner = right_end - 1
    for state in range(left_start, left_end):
        while partner >= right_start and left.weight[state] + right.weight[partner] > room:
            partner -= 1
        if partner < right_start:
            break
        value = left.value[state] + right.value[partner]
        if found[0] < 0 or value > best:
            found, best = (state, partner), value
    return found

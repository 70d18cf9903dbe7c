"""The search for K over a continuous space. Compiled code is loaded only if closed forms do not settle it."""

from kpreduce.bound.cuts.bracket import Bracket, Effort, PotentialProof
from kpreduce.bound.cuts.closed_forms import Loops
from kpreduce.bound.model.minor import Minor
from kpreduce.bound.model.reference import Reference
from kpreduce.checker.bound.space import minor_pairs
from kpreduce.errors import LimitReached, Stop
from kpreduce.exact.numbers import ZERO
from kpreduce.limits import Deadline


def search(
    reference: Reference, bracket: Bracket, effort: Effort, closed_forms: bool, deadline: Deadline
) -> Stop:
    """Narrow the bracket, and return why that ended."""
    loops, others = minor_pairs(reference)
    stopped = Stop.PRECISION
    try:
        deadline.check()
        if closed_forms:
            Loops(Minor.of(reference, loops), deadline).fill(bracket.loops, deadline)
            bracket.changed()
        else:
            bracket.loops.upper = ZERO
        rest = Minor.of(reference, others if closed_forms else loops + others)
        if (
            rest.is_quick_to_solve
            and (potential := rest.harmless_potential(rest.pairs, deadline)) is not None
        ):
            bracket.offer({}, None, PotentialProof(potential, {}))
        else:
            from kpreduce.bound.stages import close_rest

            close_rest(rest.centre(deadline), bracket, effort, deadline)
    except LimitReached as limit:
        stopped = limit.reason
    return Stop.CLOSED if bracket.within(effort.enough) else stopped

"""Whether a measure is informative enough: Σ μ·KL(M‖M†) ≥ 1 for every confusing model M†."""

from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from flint import fmpq

from kpreduce.bound.certificates import certificate, family_evidence, parts_evidence
from kpreduce.bound.inputs import clear_optimum, family_and_space, unused_notes
from kpreduce.bound.least import Least, Proved
from kpreduce.bound.model.confusing import ConfusingModel, family_member
from kpreduce.bound.model.minor import Minor
from kpreduce.bound.model.reference import Reference
from kpreduce.bound.spaces import DEFAULT_SECONDS, Space
from kpreduce.checker.bound.certificate import smallest
from kpreduce.checker.bound.space import minor_pairs
from kpreduce.errors import LimitReached, Stop
from kpreduce.exact.logs import LogSum
from kpreduce.exact.numbers import ONE, ZERO, fraction, rational
from kpreduce.limits import Deadline, compiling_within, interruptible
from kpreduce.mdp.minor import flow_surplus, measure_cost
from kpreduce.mdp.model import MeasureLike, ModelLike
from kpreduce.problems.family import Family
from kpreduce.problems.kinds import Answer, Backend


@dataclass(frozen=True)
class Informativeness:
    """Whether a measure is informative enough, with bounds on the least information of any confusing model.

    Attributes:
        answer: ``yes``, ``no`` or ``unknown``.
        lower: At most the least information; None if no model is confusing.
        upper: At least the information of ``witness``; None if there is no witness.
        witness: The least informative confusing model that was found.
        cost: The measure's regret, Σ μ·Δ.
        imbalance: The largest net flow into a state of the minor. It is 0 if the measure is invariant there.
        stopped: Why the answer is unknown, if it is.
        notes: What the model says about its space that was not used.
        certificate: The proof of the answer and of both bounds, if it was asked for and was complete in time.
    """

    answer: Answer
    lower: Fraction | None
    upper: Fraction | None
    witness: ConfusingModel | None = field(repr=False)
    cost: Fraction = field(repr=False)
    imbalance: Fraction = field(repr=False)
    stopped: Stop | None = None
    notes: tuple[str, ...] = field(default=(), repr=False)
    certificate: dict[str, Any] | None = field(default=None, repr=False, compare=False)


def check_measure(
    model: ModelLike,
    measure: MeasureLike,
    space: Space | str | None = None,
    *,
    time_limit: float | None = DEFAULT_SECONDS,
    certify: bool = False,
    backend: Backend | str = Backend.AUTO,
) -> Informativeness:
    """Test whether every confusing model has information at least 1 under a measure.

    Args:
        model: A communicating MDP, or anything that holds one.
        measure: Masses by state and then action, where a pair that is left out has 0, or one for each pair.
        space: What the learner does not know, as in `regret_bound`.
        time_limit: The seconds after which the answer is ``unknown``.
        certify: Whether the result has a certificate, which `check` validates.
        backend: Who proposes the members of a family.

    Returns:
        The answer. A no comes with a verified model, and a yes with a proof.

    Raises:
        InputError: The model, the space or the measure is not one that K(M) is defined for.
        LimitReached: Time ran out before the model's optimal play was known.

    Example:
        >>> from kpreduce import check_measure, examples
        >>> check_measure(examples.figure_3(), {"s1": {"to-s2": 7}, "s2": {"to-s1": 7}}, "all").answer
        'no'
    """
    family, space = family_and_space(model, space)
    masses, deadline = family.reference.pair_values(measure), Deadline(time_limit)
    least, stopped = Least(masses, deadline), Stop.PRECISION
    lower: fmpq | None = ZERO
    parts: dict[str, Proved] = {}
    with interruptible(), compiling_within(deadline):
        reference = Reference.of(family.reference, clear_optimum(family.reference, deadline), space)
        try:
            if space == Space.FAMILY:
                lower = _over_family(family, masses, least, backend, deadline)
            else:
                loops, others = (Minor.of(reference, pairs) for pairs in minor_pairs(reference))
                parts = {"loops": least.over_loops(loops), "rest": least.over_rest(others)}
                lower = smallest(proved.information for proved in parts.values())
        except LimitReached as limit:
            stopped = limit.reason
    answer = Answer.YES if lower is None or lower >= 1 else Answer.NO if least.refuted else Answer.UNKNOWN
    proof = None
    if certify:
        # A family's proof takes one more search, which may reach the limit.
        with suppress(LimitReached):
            information = parts_evidence({name: proved.proof for name, proved in parts.items()}) or None
            if space == Space.FAMILY and lower != ZERO:
                information = family_evidence(family, reference, masses, lower, backend, deadline)
            claims = {"answer": str(answer), "lower": lower, "upper": least.upper, "measure": masses}
            witness = least.witness and least.witness.evidence()
            proof = certificate("informative", reference, **claims, witness=witness, information=information)
    minor = Minor.of(reference)
    return Informativeness(
        answer=answer,
        lower=None if lower is None else fraction(lower),
        upper=None if least.upper is None else fraction(least.upper),
        witness=least.witness,
        cost=fraction(measure_cost(reference.gaps, masses)),
        imbalance=fraction(max(map(abs, flow_surplus(minor.node_of, minor.rows, masses)))),
        stopped=stopped if answer == Answer.UNKNOWN else None,
        notes=tuple(unused_notes(family, space)),
        certificate=proof,
    )


def _over_family(
    family: Family, masses: list[fmpq], least: Least, backend: Backend | str, deadline: Deadline
) -> fmpq | None:
    from kpreduce.solvers.least import least_informative

    found = least_informative(family, masses, backend=backend, time_limit=deadline.remaining())
    lower = None if found.lower is None else rational(found.lower)
    if found.witness is not None:
        least.offer(family_member(family, found.witness))
    if found.stopped:
        raise LimitReached(found.stopped)
    if found.witness is not None and lower is not None:
        # Rounded bounds cannot tell an information of exactly 1 from one just below.
        taken = family.numbers(found.witness)
        terms = ((masses[family.alternatives[k].pair], family.divergences[k]) for k in taken)
        if not LogSum.combination((mass, kl) for mass, kl in terms if kl is not None).below(ONE):
            return max(lower, ONE)
    return lower

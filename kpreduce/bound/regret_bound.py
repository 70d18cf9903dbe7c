"""K(M): every consistent learner has regret at least K(M)·log T, as T grows (Boone and Maillard, Theorem 3).

K(M) = inf Σ μ·Δ  over μ invariant in the minor M/X★,  with Σ μ·KL(M‖M†) ≥ 1 for every confusing M†
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from flint import fmpq

from kpreduce.bound.certificates import Certificate, certificate, family_evidence, parts_evidence
from kpreduce.bound.cuts.bracket import Bracket, Effort, Part
from kpreduce.bound.inputs import clear_optimum, family_and_space, unused_notes
from kpreduce.bound.model.confusing import family_member
from kpreduce.bound.model.measures import with_optimal_pairs
from kpreduce.bound.model.reference import Reference
from kpreduce.bound.results import RegretBound
from kpreduce.bound.search import search
from kpreduce.bound.spaces import DEFAULT_SECONDS, Space
from kpreduce.checker.bound.models import cost_above
from kpreduce.errors import InputError, LimitReached, Stop
from kpreduce.exact.numbers import ONE, ZERO, Number, fraction, rational
from kpreduce.limits import Deadline, compiling_within, interruptible
from kpreduce.mdp.model import ModelLike, NamedMeasure
from kpreduce.mdp.optimal import optimal_play
from kpreduce.mdp.ties import tie_notes
from kpreduce.problems.family import Family
from kpreduce.problems.kinds import Backend

Progress = Callable[[Fraction, Fraction | None], None]

_DEFAULT_EFFORT = Effort(goal=fmpq(1, 10**6), enough=fmpq(1, 100), spare_seconds=5, polish=True)
_LEAST_GAP = fmpq(1, 10**8)


def regret_bound(
    model: ModelLike,
    space: Space | str | None = None,
    *,
    time_limit: float | None = None,
    gap: Number | None = None,
    navigation: bool = True,
    closed_forms: bool = True,
    certify: bool = False,
    backend: Backend | str = Backend.AUTO,
    progress: Progress | None = None,
) -> RegretBound:
    """Prove a lower and an upper bound on K(M), the rate in the regret lower bound K(M)·log T.

    Args:
        model: A communicating MDP, or anything that holds one.
        space: What the learner does not know: ``"rewards"``, ``"support"``, ``"all"``, ``"stated"`` or
            ``"family"``. Only a model with alternatives may leave it out.
        time_limit: The seconds after which the bracket so far is returned. With neither this nor ``gap``, the
            search ends after two minutes.
        gap: The search ends once upper ≤ (1 + gap)·lower. By default it aims at 10⁻⁶, but goes on for only five
            seconds once it has 1%. A family is always solved to the end.
        navigation: Whether the measure must be invariant in the minor.
        closed_forms: Whether the pairs that have a closed form use it, or go through the general search.
        certify: Whether the result has a certificate of both bounds, which `check` validates.
        backend: Who proposes the members of a family.
        progress: Called with the lower and the upper bound each time that one improves.

    Returns:
        The bracket, with the measure and the confusing models that prove it.

    Raises:
        InputError: The model is not communicating, the space does not suit it, or one of its gaps lies within
            the rounding error of the numbers that it was read from.

    Example:
        >>> from kpreduce import examples, regret_bound
        >>> round(float(regret_bound(examples.figure_3(), "all").lower), 4)
        2.5679
    """
    family, space = family_and_space(model, space)
    mdp, deadline, effort = family.reference, Deadline(time_limit), _DEFAULT_EFFORT
    if gap is not None:
        if (goal := rational(gap)) < _LEAST_GAP:
            raise InputError(f"the gap is a share of K(M) from 1e-8 up, not {gap}")
        effort = replace(effort, goal=goal, enough=goal, polish=False)

    def report() -> None:
        if progress:
            progress(fraction(bracket.lower), None if bracket.upper is None else fraction(bracket.upper))

    with interruptible(), compiling_within(deadline):
        try:
            optimum = clear_optimum(mdp, deadline)
        except LimitReached as limit:
            return RegretBound(space, Fraction(0), None, limit.reason)
        reference = Reference.of(mdp, optimum, space, bool(navigation))
        bracket = Bracket(reference.gaps, report)
        if space == Space.FAMILY:
            stopped = _over_family(family, bracket, backend, deadline, reference.navigation, progress)
        else:
            if time_limit is None and gap is None:
                deadline.shorten(DEFAULT_SECONDS)
            stopped = search(reference, bracket, effort, closed_forms, deadline)
    loops, rest = bracket.loops, bracket.rest
    measure = None if bracket.upper is None else _by_pair(reference, loops.measure | rest.measure)
    relaxed = (
        measure
        if measure and rest.relaxed == rest.measure
        else _by_pair(reference, loops.relaxed | rest.relaxed)
    )
    weighted = sorted(loops.weighted + rest.weighted, key=lambda entry: -entry[0])
    proof = None
    if certify:
        try:
            proof = _certificate(family, reference, bracket, measure, backend, deadline)
        except LimitReached as limit:
            stopped = limit.reason
    return RegretBound(
        space=space,
        lower=fraction(bracket.lower),
        upper=None if bracket.upper is None else fraction(bracket.upper),
        stopped=stopped,
        measure=None if measure is None else mdp.by_pair(map(fraction, measure)),
        policy=None if measure is None else _policy(reference, measure),
        binding=tuple(model.weighing(fraction(weight)) for weight, model in weighted if weight),
        relaxed_measure=mdp.by_pair(map(fraction, relaxed)),
        unlimited=tuple(map(mdp.pair_name, sorted(reference.free.difference(reference.optimal_pairs)))),
        notes=(*unused_notes(family, space), *tie_notes(mdp, optimum)),
        certificate=proof,
        reference=reference,
    )


def _over_family(
    family: Family,
    bracket: Bracket,
    backend: Backend | str,
    deadline: Deadline,
    navigation: bool,
    progress: Progress | None,
) -> Stop:
    from kpreduce.solvers.regret import family_bound

    found = family_bound(
        family, backend=backend, time_limit=deadline.remaining(), navigation=navigation, progress=progress
    )
    masses = dict(enumerate(family.reference.pair_values(found.measure or {})))
    members = (family_member(family, names) for names in found.binding)
    weighted = list(zip(map(rational, found.multipliers), members, strict=True))
    upper = None if found.upper is None else max(rational(found.upper), cost_above(bracket.gaps, masses))
    bracket.loops.upper = ZERO
    bracket.rest = Part(weighted, list(map(rational, found.potential)), masses, upper, masses)
    return found.stopped or Stop.CLOSED


def _by_pair(reference: Reference, masses: Mapping[int, fmpq]) -> list[fmpq]:
    whole = with_optimal_pairs(reference, masses) if reference.navigation else masses
    return [whole.get(pair, ZERO) for pair in range(len(reference.gaps))]


def _policy(reference: Reference, measure: Sequence[fmpq]) -> NamedMeasure:
    """Actions in proportion to the measure, and the bias-optimal action at a state that it leaves out."""
    chances = [ZERO] * len(measure)
    for pairs, optimal in zip(reference.mdp.pairs_at, reference.policy, strict=True):
        total = sum((measure[pair] for pair in pairs), ZERO)
        for pair in pairs:
            chances[pair] = measure[pair] / total if total else fmpq(int(pair == optimal))
    return reference.mdp.by_pair(map(fraction, chances))


def _certificate(
    family: Family,
    reference: Reference,
    bracket: Bracket,
    measure: list[fmpq] | None,
    backend: Backend | str,
    deadline: Deadline,
) -> Certificate:
    loops, rest = bracket.loops, bracket.rest
    claims = {"lower": bracket.lower, "upper": bracket.upper, "measure": measure}
    weighted = loops.weighted + rest.weighted
    if reference.name == Space.FAMILY:
        members = [{"multiplier": weight, **member.evidence()} for weight, member in weighted]
        information = measure and family_evidence(family, reference, measure, ONE, backend, deadline)
        potential = list(rest.potential) or [ZERO] * len(reference.nodes)
        if reference.navigation:
            # The family's solver measures gaps from its own solution of Bellman's equations.
            own = optimal_play(reference.mdp, Deadline()).solution.potential
            potential = [f + h - b for f, h, b in zip(potential, own, reference.bias, strict=True)]
        return certificate(
            "bound", reference, **claims, members=members, potential=potential, information=information
        )
    models = [{"weight": weight, **model.evidence()} for weight, model in weighted]
    information = measure and parts_evidence({"loops": loops.proof, "rest": rest.proof})
    potential = list(rest.potential) or [ZERO] * (max(reference.nodes) + 1)
    return certificate(
        "bound", reference, **claims, models=models, potential=potential, information=information
    )

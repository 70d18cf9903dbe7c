"""Writing the proofs of `regret_bound` and `check_measure` as certificates."""

from collections.abc import Mapping, Sequence
from typing import Any

from flint import fmpq

from kpreduce.bound.cuts.bracket import InformationProof
from kpreduce.bound.model.reference import Reference
from kpreduce.checker.bound.certificate import information_question
from kpreduce.errors import LimitReached, Stop
from kpreduce.exact.numbers import ZERO
from kpreduce.limits import GRACE_SECONDS, Deadline
from kpreduce.mdp.optimal import solve_bellman
from kpreduce.problems.certificates import CERTIFICATE_FORMAT, plain
from kpreduce.problems.family import Family
from kpreduce.problems.kinds import Answer, Backend

Certificate = dict[str, Any]


def certificate(problem: str, reference: Reference, **claims: Any) -> Certificate:
    optimal: dict[str, Any] = {"gain": reference.gain, "potential": list(reference.bias)}
    if not reference.navigation:
        optimal |= {"policy": list(reference.policy), "second_potential": _second_potential(reference)}
    space = {"space": reference.name, "navigation": reference.navigation, "optimal": optimal}
    return {"format": CERTIFICATE_FORMAT, "problem": problem, **plain(space | claims)}


def _second_potential(reference: Reference) -> list[fmpq]:
    """In each component of X★, a solution of Bellman's equations for the reward −b."""
    mdp = reference.mdp
    components: dict[int, dict[int, list[int]]] = {}
    for pair in sorted(reference.optimal_pairs):
        state = mdp.state_of[pair]
        components.setdefault(reference.nodes[state], {}).setdefault(state, []).append(pair)
    rewards = [-reference.bias[state] for state in mdp.state_of]
    second = [ZERO] * len(mdp.states)
    for pairs_at in components.values():
        places = {state: place for place, state in enumerate(pairs_at)}
        rows = [{places[t]: p for t, p in row.items() if t in places} for row in mdp.rows]
        solution = solve_bellman(list(pairs_at.values()), rows, rewards, Deadline())
        for state, value in zip(pairs_at, solution.potential, strict=True):
            second[state] = value
    return second


def parts_evidence(proofs: Mapping[str, InformationProof | None]) -> dict[str, Any]:
    return {name: proof.evidence() for name, proof in proofs.items() if proof is not None}


def family_evidence(
    family: Family,
    reference: Reference,
    measure: Sequence[fmpq],
    at_least: fmpq | None,
    backend: Backend | str,
    deadline: Deadline,
) -> dict[str, Any]:
    """The proof, which a search has shown to exist, that no confusing member has less than this information.

    With None, it proves that no member is confusing. Raises `LimitReached` soon after the deadline.
    """
    from kpreduce.solvers.solve import solve

    problem = information_question(family, measure, at_least, reference.gain)
    solution = solve(problem, backend=backend, time_limit=deadline.remaining() + GRACE_SECONDS)
    if solution.answer != Answer.NO or not solution.certificate:
        raise LimitReached(solution.stopped or Stop.PRECISION)
    return {
        "at_least": at_least,
        "optimal": solution.certificate["optimal"],
        "refutation": solution.certificate["refutation"],
    }

"""No certificate, however it is changed and wherever it comes from, validates a false answer."""

import random

import networkx
import pytest

from kpreduce.checker.check import check
from kpreduce.checker.claims import _strong_components
from kpreduce.problems.certificates import read_certificate
from kpreduce.problems.reader import parse_document, read_problem
from kpreduce.solvers.engine.general import search as general_search
from kpreduce.solvers.solve import solve
from tests.families import questions
from tests.mutations import mutated
from tests.support import DATA


def solved(seed):
    for data, answer, _ in questions(seed):
        problem = parse_document(data).problem()
        yield problem, answer, solve(problem).certificate


@pytest.mark.parametrize("seed", range(40))
def test_no_forgery_proves_a_false_answer(seed, monkeypatch):
    monkeypatch.setattr(general_search, "SMALL_FAMILY", 8 * (seed % 2))
    draw = random.Random(seed)
    # The best raw material for a forger: true proofs about the same family, with thresholds a hair away.
    own, foreign = list(solved(seed)), list(solved(seed + 3))
    tried = 0
    for problem, answer, _ in own:
        false = "no" if answer == "yes" else "yes"
        for other, other_answer, certificate in own + foreign:
            forgery = certificate | {"problem": str(problem.question), "answer": false}
            assert not check(problem, forgery).valid
            if (
                other.family == problem.family
                and other.question == problem.question
                and other_answer == false
            ):
                for _ in range(12):
                    assert check(problem, mutated(forgery, draw)).answer in (None, answer)
                    tried += 1
    assert tried


@pytest.mark.parametrize("seed", range(12))
def test_a_proof_with_steps_left_out_fails(seed):
    refuted = [(problem, proof) for problem, _, proof in solved(seed) if "refutation" in proof]
    assert refuted
    for problem, proof in refuted:
        steps = proof["refutation"]["steps"]
        for damaged in steps[:-1], [], steps + steps[-1:]:
            assert not check(problem, proof | {"refutation": proof["refutation"] | {"steps": damaged}}).valid


@pytest.mark.parametrize("empty", [None, {}, [], "", 0])
def test_an_empty_certificate_fails(empty):
    problem, _, _ = next(solved(1))
    result = check(problem, empty)
    assert (result.valid, result.answer, result.reason) == (False, None, "the certificate is empty")


def objects_in(data):
    if isinstance(data, dict):
        yield data
    for inner in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from objects_in(inner)


@pytest.mark.parametrize("seed", range(3))
def test_a_missing_key_is_named(seed):
    named = set()
    for problem, _, proof in solved(seed):
        # A knapsack argument has a grammar of its own, and a proof may do without the minor or its laps.
        arguments = list(objects_in(proof.get("refutation", {}).get("steps", [])))
        for holder in [holder for holder in objects_in(proof) if holder not in arguments]:
            for key in holder.keys() - {"minor", "laps"}:
                value = holder.pop(key)
                assert f"'{key}'" in check(problem, proof).reason
                holder[key] = value
                named.add(key)
    assert named >= {"format", "optimal", "refutation", "budget", "steps", "unit"}


def test_a_membership_no_needs_a_member_that_exists():
    problem = read_problem(DATA / "cases" / "ring-membership-22.json")
    proof = solve(problem).certificate
    stranger = proof | {"member": proof["member"] | {"alternatives": ["item-9"]}}
    assert check(problem, stranger).reason == "there is no alternative 'item-9'"
    del proof["member"]
    assert (
        check(problem, proof).reason == "the measure's flow and cost are in order, so a no needs a 'member'"
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_checkers_components_are_those_of_networkx(seed):
    for size in range(1, 60):
        graph = networkx.gnm_random_graph(size, size * (seed + 2) // 2, seed + size, directed=True)
        least = {state: min(part) for part in networkx.strongly_connected_components(graph) for state in part}
        assert _strong_components([list(graph[state]) for state in graph]) == [least[s] for s in graph]


def test_a_refutation_of_the_first_release_holds_and_needs_its_tighten_steps():
    problem = read_problem(DATA / "certificates" / "problem.json")
    certificate = read_certificate(DATA / "certificates" / "released.json")
    assert check(problem, certificate).answer == "no"
    refutation = certificate["refutation"]
    refutation["steps"] = [step for step in refutation["steps"] if step[0] != "tighten"]
    assert check(problem, certificate).reason == "an advantage is positive"

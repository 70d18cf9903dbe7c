"""Random families against enumeration. KPREDUCE_FAMILIES=2000 runs the full set."""

import json
import os
from fractions import Fraction

import pytest

from kpreduce.checker.check import check
from kpreduce.problems.reader import parse_document
from kpreduce.solvers import flow_search
from kpreduce.solvers.least import least_informative
from kpreduce.solvers.regret import family_bound
from kpreduce.solvers.solve import solve
from tests.families import questions, random_family
from tests.oracle import TIE, Truth

SEEDS = range(int(os.environ.get("KPREDUCE_FAMILIES", 90)))


@pytest.fixture(autouse=True)
def guide_odd_seeds_by_the_lp(request, monkeypatch):
    if request.node.callspec.params["seed"] % 2:
        monkeypatch.setattr(flow_search, "SMALL_FAMILY", 0)


def backends(seed):
    return ["dp" if seed % 3 == 0 else "auto", "cpsat", "milp"]


@pytest.mark.parametrize("seed", SEEDS)
def test_answers_witnesses_and_certificates(seed):
    for data, expected, truth in questions(seed):
        problem = parse_document(data).problem()
        for backend in backends(seed):
            solution = solve(problem, backend=backend)
            assert solution.answer == expected, (backend, data)
            checked = check(problem, json.loads(json.dumps(solution.certificate)))
            assert (checked.valid, checked.answer) == (True, expected), (backend, checked, data)
            if solution.witness is not None:
                measure = [Fraction(pair.get("measure", 0)) for pair in data["pairs"]]
                beta = Fraction(data.get("beta", truth.gain))
                assert frozenset(solution.witness) in truth.qualifying(
                    beta, data["problem"] != "confusing-model"
                )
                assert truth.information(solution.witness, measure) < Fraction(data.get("alpha", 1))
            # CP-SAT is exact, so a sound integer model never makes it miss a member.
            assert not (solution.solver_status == "infeasible" and solution.witness and backend == "cpsat")


@pytest.mark.parametrize("seed", SEEDS)
def test_optimisation_forms(seed):
    data, _ = random_family(seed)
    truth, family = Truth(data), parse_document(data).family()
    measure = [(seed + x) % 4 for x in range(len(data["pairs"]))]
    true_bound = truth.regret_bound()
    for backend in backends(seed):
        for confusing in True, False:
            least = least_informative(family, measure, beta=truth.gain, confusing=confusing, backend=backend)
            expected = truth.least_information(measure, truth.gain, confusing)
            assert (least.witness is None) == (expected is None)
            if expected is not None:
                assert least.lower - TIE <= expected <= least.upper + TIE
                assert abs(truth.information(least.witness, measure) - expected) < TIE
        bound = family_bound(family, backend=backend)
        assert bound.lower - TIE <= true_bound <= bound.upper + TIE
        assert bound.upper - bound.lower <= bound.upper / 10**15
        assert all(truth.is_confusing(member) for member in bound.binding)
        masses = [bound.measure[pair["state"]][pair["action"]] for pair in data["pairs"]]
        assert (truth.least_information(masses, truth.gain, True) or 1) > 1 - TIE

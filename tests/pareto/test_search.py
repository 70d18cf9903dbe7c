import json
import subprocess
import sys
from random import Random

import pytest

from kpreduce import limits
from kpreduce.checker.knapsack import refutes
from kpreduce.limits import Deadline
from kpreduce.pareto import machine, search, strategies
from kpreduce.pareto.model import MultipleChoice
from kpreduce.pareto.search import maximise
from kpreduce.pareto.sweep import OutOfSpace
from tests.pareto.problems import binary, enumerated, magnified, medium, tabulated, tiny, totals

INTERPRETED, COMPILED = 10**18, 0


@pytest.fixture(params=[INTERPRETED, COMPILED], ids=["interpreted", "compiled"])
def either_machine(request, monkeypatch):
    monkeypatch.setattr(machine, "patience", request.param)


def assert_solved(problem, optimum):
    """The optimum, a decision on each side of it, and a replay of every refutation."""
    near = 0 if optimum is None else optimum
    for target in None, near - 7, near, near + 1, near + 10**40:
        outcome = maximise(problem, Deadline(), target=target)
        assert outcome.stopped is None
        if optimum is None:
            assert outcome.choice is outcome.value is outcome.bound is None
        else:
            weight, value = totals(problem, outcome.choice)
            assert weight <= problem.capacity
            assert value == outcome.value <= optimum <= outcome.bound
            if target is None:
                assert value == outcome.bound
            elif target <= optimum:
                assert value >= target
                assert outcome.argument is None
                continue
            else:
                assert outcome.bound < target
        argument = json.loads(json.dumps(outcome.argument))
        refuted = near + 1 if target is None else target
        assert refutes(problem.weights, problem.values, problem.capacity, refuted, argument, Deadline())


def test_tiny_problems_agree_with_enumeration(either_machine):
    for seed in range(400):
        problem = tiny(Random(seed))
        assert_solved(problem, enumerated(problem))


def test_medium_problems_agree_with_a_table(either_machine):
    for seed in range(70):
        problem = medium(Random(seed))
        assert_solved(problem, tabulated(problem))


def test_numbers_past_64_bits():
    for seed in range(100, 130):
        problem = medium(Random(seed))
        large, factor = magnified(problem, Random(seed))
        optimum = tabulated(problem)
        assert_solved(large, None if optimum is None else optimum * factor)


def out_of_space(core, best):
    yield 1
    raise OutOfSpace


@pytest.mark.parametrize("grain", [0, 1, 4, 9])
def test_sweeps_by_weight_alone_are_exact_at_any_grain(grain, monkeypatch, either_machine):
    monkeypatch.setattr(search, "_HEAD_START", -(10**9))
    monkeypatch.setattr(search, "expand", out_of_space)
    monkeypatch.setattr(strategies, "_cluster_bits", lambda sizes: grain)
    for seed in range(200, 215):
        problem = medium(Random(seed))
        assert_solved(problem, tabulated(problem))
        problem = tiny(Random(seed))
        assert_solved(problem, enumerated(problem))


def test_a_split_on_the_count_is_exact_when_it_comes_at_once(monkeypatch):
    monkeypatch.setattr(search, "_HEAD_START", -(10**9))
    for seed in range(300, 360):
        problem = medium(Random(seed))
        assert_solved(problem, tabulated(problem))
    for seed in range(400):
        problem = tiny(Random(seed))
        assert_solved(problem, enumerated(problem))


def subset_sum(count, bits):
    random = Random(count)
    weights = [random.getrandbits(bits) for _ in range(count)]
    return binary(weights, weights, sum(weights[::2]))


def test_a_planted_subset_sum_is_found_by_meeting_in_the_middle():
    problem = subset_sum(36, 52)
    assert maximise(problem, Deadline()).value == problem.capacity


def test_the_moment_of_compiling_changes_nothing(monkeypatch):
    outcomes = []
    for patience in INTERPRETED, 300, 5000, 20_000, COMPILED:
        monkeypatch.setattr(machine, "patience", patience)
        outcomes.append(maximise(subset_sum(24, 40), Deadline()))
    assert all(outcome == outcomes[0] for outcome in outcomes)


@pytest.mark.parametrize("bits", [50, 200])
@pytest.mark.parametrize(
    ("seconds", "cap", "reason"), [(0, 2**32, "time limit"), (None, 2**20, "memory limit")]
)
def test_a_limit_leaves_a_choice_and_a_true_bound(bits, seconds, cap, reason, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SEARCH_BYTES", cap)
    problem = subset_sum(60, bits)
    outcome = maximise(problem, Deadline(seconds))
    assert (outcome.stopped, outcome.argument) == (reason, None)
    assert totals(problem, outcome.choice)[1] == outcome.value < problem.capacity <= outcome.bound


def test_no_groups():
    assert_solved(MultipleChoice([], [], 0), 0)
    assert_solved(MultipleChoice([], [], -1), None)


def test_an_easy_problem_loads_neither_numpy_nor_numba():
    script = """
import random, sys
from kpreduce.knapsack.model import Knapsack
from kpreduce.knapsack.solve import solve_knapsack
draw = random.Random(1).randint
weights = [draw(1, 1000) for _ in range(1000)]
assert solve_knapsack(Knapsack.of([weight + 100 for weight in weights], weights, 200_000)).optimum
assert not {"numpy", "numba"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0

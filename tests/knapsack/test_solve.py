import csv
from fractions import Fraction
from random import Random

import pytest

from kpreduce.checker.knapsack import refutes
from kpreduce.knapsack.generate import generate_knapsack, published_knapsack
from kpreduce.knapsack.model import Knapsack
from kpreduce.knapsack.read import read_knapsacks
from kpreduce.knapsack.solve import KnapsackSolution, solve_knapsack
from kpreduce.limits import Deadline
from kpreduce.pareto.search import maximise
from tests.pareto.problems import binary
from tests.support import SHARED, needs_shared


def test_answers_are_in_the_users_units():
    worth = Fraction(11, 10)
    solution = solve_knapsack(Knapsack.of(["0.6", "0.55", "0.55"], ["1.5", 1, 1], "2.25"))
    assert solution == KnapsackSolution(worth, (2, 3), worth, worth, None)


def test_weightless_items_are_taken_and_worthless_ones_left():
    assert solve_knapsack(Knapsack((4, 0, 9), (0, 0, 1), 0)).items == (1,)


def test_a_time_limit_gives_bounds():
    knapsack = generate_knapsack("jooken", 200, capacity=10**10)
    solution = solve_knapsack(knapsack, time_limit=0)
    assert (solution.optimum, solution.stopped) == (None, "time limit")
    assert knapsack.value_of(solution.items) == solution.lower
    assert solution.lower <= solve_knapsack(knapsack).optimum <= solution.upper


@pytest.mark.parametrize("groups", [2, 6, 10])
def test_the_replay_confirms_clustered_weights(groups):
    knapsack = generate_knapsack("jooken", 300, capacity=10**10, groups=groups)
    problem = binary(knapsack.values, knapsack.weights, knapsack.capacity)
    outcome = maximise(problem, Deadline())
    for target in outcome.value, outcome.value + 1:
        refuted = refutes(
            problem.weights, problem.values, problem.capacity, target, outcome.argument, Deadline()
        )
        assert refuted == (target > outcome.value)


@needs_shared
def test_public_files_have_their_listed_optima():
    with (SHARED / "knapsack/optima.tsv").open() as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["optimum"] != "unknown"]
    for row in rows:
        path, _, number = row["path"].partition("#")
        knapsack = read_knapsacks(SHARED / "knapsack" / path)[int(number or 1) - 1]
        assert solve_knapsack(knapsack).optimum == Fraction(row["optimum"]), row["path"]


@needs_shared
def test_published_names_have_their_published_optima():
    lines = (SHARED / "knapsack/pisinger_optima.txt").read_text().splitlines()
    for name, optimum in map(str.split, Random(0).sample(lines, 40)):
        assert solve_knapsack(published_knapsack(name)).optimum == int(optimum), name

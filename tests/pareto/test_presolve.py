from itertools import product
from random import Random

from kpreduce.pareto.model import MultipleChoice
from kpreduce.pareto.presolve import presolve
from tests.pareto.problems import binary, enumerated, medium, tabulated, tiny, totals


def restricted(rows, options):
    return [[row[option] for option in kept] for row, kept in zip(rows, options, strict=True)]


def test_a_reachable_target_stays_reachable_within_the_options_and_rows():
    for seed in range(500):
        problem = tiny(Random(seed))
        optimum = enumerated(problem)
        if optimum is None:
            assert presolve(problem, -(10**40)).options is None
            continue
        for target in optimum, optimum - 3:
            found = presolve(problem, target)
            assert any(
                totals(problem, choice)[0] <= problem.capacity
                and totals(problem, choice)[1] >= target
                and all(sum(map(list.__getitem__, row, choice)) <= limit for row, limit in found.rows)
                for choice in product(*found.options)
            )


def test_the_optimum_of_a_medium_problem_survives():
    for seed in range(60):
        problem = medium(Random(seed))
        if (optimum := tabulated(problem)) is not None:
            options = presolve(problem, optimum).options
            weights, values = restricted(problem.weights, options), restricted(problem.values, options)
            assert tabulated(MultipleChoice(weights, values, problem.capacity)) == optimum


def test_the_count_bounds_strongly_correlated_items():
    weights = list(range(10, 30))
    problem = binary([weight + 10 for weight in weights], weights, 70)
    assert presolve(problem, 120).rows == [([[0, 1]] * 20, 5)]
    assert presolve(problem, 121).options is None


def test_a_common_divisor_refutes_an_odd_sum():
    weights = list(range(2, 40, 2))
    assert presolve(binary(weights, weights, 101), 101).options is None

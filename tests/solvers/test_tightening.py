"""What the search and the checker conclude about how often options are played, against every witness."""

import random
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

from kpreduce.checker import advantages
from kpreduce.checker.basics import Laws
from kpreduce.checker.refutation import Refutation
from kpreduce.encoding.options import Options
from kpreduce.encoding.rounding import FIRST_BITS, budget_row
from kpreduce.exact.logs import LogSum
from kpreduce.exact.numbers import rational
from kpreduce.files import parse_json
from kpreduce.generators.families import generate_family
from kpreduce.limits import Deadline
from kpreduce.problems.certificates import plain
from kpreduce.problems.reader import parse_document
from kpreduce.problems.writer import model_text
from kpreduce.solvers.engine.general import region
from kpreduce.solvers.engine.general.fixed_point import FRACTION_BITS, PRICE_BITS, times_rounded_up
from kpreduce.solvers.engine.general.guided import GuidedSearch
from kpreduce.solvers.engine.tree import CaseTree
from kpreduce.solvers.goal import Goal
from tests.oracles.families import Truth, average_reward, extreme_measures


@given(st.integers(-(2 ** (FRACTION_BITS + 1)), 2 ** (FRACTION_BITS + 1)), st.integers(0, 2**PRICE_BITS))
def test_a_product_in_words_is_the_exact_one_rounded_up(fraction, price):
    [product] = times_rounded_up(np.array([fraction]), np.array([price])).tolist()
    assert product - 1 < Fraction(fraction * price, 2**FRACTION_BITS) <= product


def most_played(data, truth, measure, alpha, beta):
    """The largest share of the time that any witness plays each alternative while above β."""
    shares = {}
    for names in truth.qualifying(beta, False):
        if truth.information(names, measure) < alpha:
            model = [
                pair | next((other for other in pair.get("alternatives", []) if other["name"] in names), {})
                for pair in data["pairs"]
            ]
            for visits in extreme_measures(model):
                for x in visits if average_reward(model, visits) > beta else ():
                    if name := model[x].get("name"):
                        shares[name] = max(shares.get(name, 0), visits[x])
    return shares


def tightened(seed):
    """For each alternative: its true greatest share, and the bounds of the search and of the checker."""
    draw = random.Random(seed)
    data = parse_json(
        model_text(generate_family("shortcuts", 4, alternatives=7, constraints=seed % 3, seed=seed))
    )
    family, truth = parse_document(data).family(), Truth(data)
    measure = [draw.randint(1, 9) for _ in data["pairs"]]
    beta = truth.gain + (max(gain for gain, _ in truth.members.values()) - truth.gain) * Fraction(seed % 5, 5)
    alpha = ((truth.least_information(measure, beta, False) or 1) * Fraction(9, 8)).limit_denominator(10**6)
    shares = most_played(data, truth, measure, alpha, beta)

    options = Options(family)
    masses = list(map(fmpq, measure))
    goal = Goal(options, options.costs(masses), LogSum(rational(alpha), {}), rational(beta), Deadline())
    budget = budget_row(options, goal.costs, goal.alpha, FIRST_BITS)
    tree = CaseTree(goal, budget, record=True)
    search = GuidedSearch(tree, None)
    root = search._entries.region(tree.root)
    search._tightened(root)

    replay = Refutation(Laws(family), masses, rational(alpha), rational(beta), Deadline())
    replay._read_rows({"budget": plain(budget.evidence())})
    case = replay._first_case()
    for kind, *arguments in plain(tree.steps):
        if kind == "tighten":
            [case] = replay._step(case, kind, arguments)
    for option, alternative in enumerate(family.alternatives, options.first_alternative):
        checked = Fraction(advantages.RARITY_UNIT, case.play.rarity.get(option, advantages.RARITY_UNIT))
        yield (
            shares.get(alternative.name, 0),
            checked if option in case.play.options else 0,
            Fraction(region.RARITY_UNIT, int(root.rarity[option])) if root.playable[option] else 0,
        )


@pytest.mark.parametrize("seeds", [range(10), range(10, 20)])
def test_no_witness_plays_an_option_more_than_the_checker_allows_nor_the_checker_more_than_the_search(seeds):
    bounds = [row for seed in seeds for row in tightened(seed)]
    assert all(true <= checked <= searched for true, checked, searched in bounds)
    assert any(true > searched * Fraction(99, 100) for true, _, searched in bounds)


def test_an_option_that_uses_the_whole_allowance_is_bounded_by_its_true_share():
    there = {"state": "a", "action": "go", "reward": 0, "next": {"b": 1}, "alternatives": [{"name": "same"}]}
    back = {"state": "b", "action": "go", "reward": 0, "next": {"a": 1}}
    laws = Laws(parse_document({"format": "kpreduce/1", "pairs": [there, back]}).family())
    prices = advantages.Prices(potential=[2, 0], kappa=0, multipliers=[1], levels={})
    options = {0, 1, 2}
    rows = [advantages.Excess({2: 8}, 8)]
    play = advantages.Advantages(laws, fmpq(-1)).tighten(prices, rows, options, advantages.Play(options, {}))
    assert play.rarity == {2: 2 * advantages.RARITY_UNIT}

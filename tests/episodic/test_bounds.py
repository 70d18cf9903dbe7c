from fractions import Fraction
from itertools import product

import mpmath
import pytest
from mpmath import log, mpf, sqrt
from scipy.optimize import minimize_scalar

from kpreduce import InputError
from kpreduce.episodic import hard_mdp, minimax_bounds
from kpreduce.episodic.bounds import regret_bound_at_bump

GOOD = {"states": 24, "actions": 4, "horizon": 12, "episodes": 10**5, "accuracy": "1/10", "delta": "1/20"}


@mpmath.workdps(50)
def test_values_are_the_formulas_rounded_down():
    arms, paying, logarithm = 4 * 16 * 4, 12 - 4 - 3, log(20)
    theorem_7 = mpf(12**3 * 24 * 4 * 100) / 3456 * logarithm
    equation_6 = mpf(arms * paying**2 * 100) / 32 * logarithm
    equation_12 = (1 - mpf(1) / arms) ** 2 * paying * sqrt(arms * 10**5) / (4 * sqrt(2))
    expected = {
        "Theorem 7": theorem_7,
        "Corollary 8": theorem_7 / 2 - 1,
        "Equation (6)": equation_6,
        "Theorem 10": equation_6,
        "Corollary 11": equation_6 / 2 - 1,
        "Theorem 9": sqrt(12**3 * 24 * 4 * 10**5) / (48 * sqrt(6)),
        "Equation (12)": equation_12,
        "Theorem 12": equation_12,
    }
    found = minimax_bounds(**GOOD)
    assert found.keys() == expected.keys()
    for name, value in expected.items():
        assert value * (1 - mpf(10) ** -15) < found[name].lower <= value


def test_the_theorems_follow_from_the_sharp_forms_at_every_horizon():
    for actions, depth, extra in product([2, 3, 6], [2, 3, 5], range(8)):
        states, horizon = 3 + (actions**depth - 1) // (actions - 1), 3 * depth + extra
        edge = {"episodes": horizon * states * actions, "accuracy": Fraction(horizon, 24), "delta": "1/16"}
        found = minimax_bounds(states, actions, horizon, **edge)
        assert found["Theorem 7"].lower <= found["Equation (6)"].lower
        assert found["Theorem 9"].lower <= found["Equation (12)"].lower


@pytest.mark.parametrize(("size", "episodes"), [((4, 2, 3), 50), ((6, 2, 6), 1000), ((30, 3, 14), 10**6)])
def test_the_preset_and_12_maximise_the_line_before_it(size, episodes):
    model = hard_mdp(*size, episodes=episodes)
    arms, paying = model.arm_count, model.horizon - model.wait - model.depth
    best = minimize_scalar(
        lambda e: -episodes * paying * e * (1 - 1 / arms - 2**0.5 * e * (arms * episodes) ** 0.5 / arms),
        bounds=(0, 0.25),
        options={"xatol": 1e-12},
    )
    assert float(model.epsilon) == pytest.approx(best.x)
    assert minimax_bounds(*size, episodes=episodes)["Equation (12)"].lower == pytest.approx(-best.fun)
    assert regret_bound_at_bump(model, episodes) == pytest.approx(-best.fun)
    curve = [regret_bound_at_bump(model, episodes * step // 5) for step in range(30)]
    assert curve == sorted(curve) and curve[0] == 0


def test_the_accuracy_preset_makes_a_wrong_arm_cost_twice_the_accuracy():
    model = hard_mdp(24, 4, 13, accuracy="0.1")
    assert (model.wait, model.epsilon, model.gap) == (4, Fraction(1, 30), Fraction(1, 5))


HAIR = Fraction(1, 10**40)
PAC = {"Theorem 7", "Corollary 8", "Equation (6)", "Theorem 10", "Corollary 11"}
ASSUMING = {"Theorem 7", "Corollary 8", "Theorem 9"}
RELAXED = {"Theorem 10", "Corollary 11", "Theorem 12"}


@pytest.mark.parametrize(
    ("changes", "condition", "names"),
    [
        ({"delta": Fraction(1, 16) + HAIR}, "delta <= 1/16", PAC),
        ({"accuracy": Fraction(1, 2) + HAIR}, "accuracy <= H/24", PAC - {"Equation (6)"}),
        ({"wait": 8, "accuracy": Fraction(1, 8) + HAIR}, "accuracy <= 1/8", PAC - ASSUMING),
        ({"episodes": 1151}, "T >= HSA", {"Theorem 9", "Theorem 12"}),
        ({"episodes": 508}, "T >= 509", {"Equation (12)", "Theorem 12"}),
        ({"states": 25}, "for a whole d", ASSUMING),
        ({"horizon": 8}, "H >= 3d = 9", ASSUMING),
        ({"states": 8}, "S >= 11", RELAXED),
        ({"states": 16, "actions": 3}, "A >= 4", RELAXED),
        ({"states": 4, "actions": 3, "wait": 1}, "at least 4 arms", PAC - ASSUMING),
        ({"wait": 9}, "a stage that pays", RELAXED | {"Equation (6)", "Equation (12)"}),
        ({"stage_independent": True}, "stage-dependent", ASSUMING | RELAXED),
    ],
)
def test_a_failed_condition_is_named_and_gives_no_number(changes, condition, names):
    found = minimax_bounds(**GOOD | changes)
    assert {name for name, bound in found.items() if condition in " ".join(bound.failed)} == names
    assert all((bound.lower is None) == bool(bound.failed) for bound in found.values())


@pytest.mark.parametrize("changes", [{"delta": None}, {"delta": 1}, {"accuracy": 0}, {"episodes": 0}])
def test_bad_requests(changes):
    with pytest.raises(InputError):
        minimax_bounds(**GOOD | changes)

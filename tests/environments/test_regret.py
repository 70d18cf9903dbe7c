import math
from runpy import run_path
from xml.etree import ElementTree

import gymnasium
import numpy as np
import pytest

from kpreduce import InputError
from kpreduce.episodic import hard_mdp
from kpreduce.plots.regret import compare_regret, plot_regret
from tests.support import ROOT

MODEL = hard_mdp(6, 2, 6, epsilon="1/4")


def example(name):
    return run_path(ROOT / "examples" / f"{name}.py")


def test_the_minimax_curve_starts_where_its_condition_holds():
    comparison = compare_regret(MODEL, [[0.5] * 100, [0.0] * 100])
    times = np.arange(1, 101)
    assert (comparison.times == times).all() and (comparison.regret == times / 4).all()
    assert np.isnan(comparison.lower_bound[:12]).all()
    assert comparison.lower_bound[12:] == pytest.approx((7 / 8) ** 2 * np.sqrt(times[12:]))


def test_a_label_stays_text(tmp_path):
    label = "_<b>$\\frac$ & co"
    plot_regret(compare_regret(MODEL, np.ones(50)), tmp_path / "regret.svg", label=label)
    assert label in ElementTree.parse(tmp_path / "regret.svg").getroot().itertext()


@pytest.mark.parametrize("gaps", [[], [[1, 2], [3]], [math.nan], np.ones((2, 2, 2)), "text"])
def test_bad_gaps(gaps):
    with pytest.raises(InputError, match="gap"):
        compare_regret(MODEL, gaps)


def test_ucbvi_pays_the_bound_on_the_worst_case(tmp_path):
    comparison = example("ucbvi")["main"](tmp_path / "ucbvi.png", episodes=400)
    assert comparison.regret[-1] > comparison.lower_bound[-1] == pytest.approx((7 / 8) ** 2 * 20)
    assert comparison.bound_at_bump[-1] == pytest.approx(comparison.lower_bound[-1])
    assert (tmp_path / "ucbvi.png").read_bytes().startswith(b"\x89PNG")


def test_ucbvi_learns_a_large_bump():
    env = gymnasium.make("kpreduce.interop.environments:kpreduce/HardEpisodic-v0", model=MODEL)
    gaps = example("ucbvi")["ucbvi"](env, 1500, seed=0)
    assert gaps[-500:].mean() < MODEL.gap / 10 < gaps[:100].mean()


def test_the_index_learner_follows_lai_and_robbins(tmp_path):
    comparison = example("bandit_index")["main"](tmp_path / "bandit.svg", steps=3000)
    rate = sum(
        (0.9 - p) / (p * math.log(p / 0.9) + (1 - p) * math.log((1 - p) / 0.1)) for p in (0.8, 0.5, 0.1)
    )
    assert comparison.lower_bound == pytest.approx(rate * np.log(comparison.times), rel=1e-3)
    assert 0.3 < comparison.regret[-1] / comparison.lower_bound[-1] < 1.5
    assert "K(M)" in (tmp_path / "bandit.svg").read_text()

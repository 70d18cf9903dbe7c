from collections import Counter, defaultdict
from itertools import product

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

from kpreduce import InputError
from kpreduce.episodic import backward_induction, hard_mdp
from tests.environments.statistics import assert_frequencies

pytestmark = pytest.mark.filterwarnings("error")

NAME = "kpreduce.interop.environments:kpreduce/HardEpisodic-v0"
SHAPES = [
    {"states": 4, "actions": 2, "horizon": 3, "wait": 2},
    {"states": 6, "actions": 2, "horizon": 6},
    {"states": 12, "actions": 2, "horizon": 9, "wait": 2},
    {"states": 7, "actions": 3, "horizon": 6, "stage_independent": True},
    {"states": 3, "actions": 2, "horizon": 3, "stage_independent": True},
]


@pytest.mark.parametrize("shape", [*SHAPES, {"states": 10**6, "actions": 3, "horizon": 60}], ids=str)
@pytest.mark.parametrize("reference", [False, True])
def test_check_env(shape, reference):
    check_env(gymnasium.make(NAME, **shape, epsilon=0.1, reference=reference).unwrapped)


def single_steps(model, episodes=2000):
    env = gymnasium.make(NAME, model=model).unwrapped
    env.reset(seed=0)
    for plan in np.random.default_rng(1).integers(model.actions, size=(episodes, model.horizon)).tolist():
        before, _ = env.reset()
        for action in plan:
            after, reward, terminated, truncated, info = env.step(action)
            yield *before, action, *after, reward, terminated, truncated, info["gap"]
            before = after


def vector_steps(model, episodes=2000):
    envs = gymnasium.make_vec(NAME, episodes, model=model)
    before, _ = envs.reset(seed=0)
    for actions in np.random.default_rng(1).integers(model.actions, size=(model.horizon, episodes)):
        after, rewards, terminated, truncated, info = envs.step(actions)
        columns = *before, actions, *after, rewards, terminated, truncated, info["gap"]
        yield from zip(*(column.tolist() for column in columns), strict=True)
        before = after


@pytest.mark.parametrize("steps", [single_steps, vector_steps])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_steps_match_the_kernel_and_backward_induction(shape, steps):
    reference = hard_mdp(**shape, epsilon="2/5", reference=True)
    for model in reference, *map(reference.with_arm, [0, reference.arm_count // 2, reference.arm_count - 1]):
        values, seen = backward_induction(model), defaultdict(Counter)
        for (stage, state, action, clock, target, *rest), count in Counter(steps(model)).items():
            paid = state == model.states - 2 and (stage >= model.wait + model.depth or not model.wait)
            assert clock == stage + 1
            assert rest == [paid, clock == model.horizon, False, float(values.gap(stage, state, action))]
            seen[stage, state, action][target] += count
        assert model.arm is None or model.arm in seen
        for index, counts in seen.items():
            assert_frequencies(counts, model.transition(*index))


def test_the_gaps_of_an_episode_add_up_to_its_regret():
    env = gymnasium.make(NAME, states=6, actions=2, horizon=6, epsilon="1/4", arm=(3, 3, 1))
    env.reset(seed=0)
    for plan in product(range(2), repeat=6):
        env.reset()
        best = (plan[0], plan[2], plan[3]) == (0, 1, 1)
        assert sum(env.step(action)[4]["gap"] for action in plan) == (0 if best else 0.5)


def test_misuse_is_named():
    env = gymnasium.make(NAME, **SHAPES[0], epsilon=0.1).unwrapped
    env.reset()
    for action in -1, 2, 0.5, "0":
        with pytest.raises(InputError, match="from 0 to 1"):
            env.step(action)
    assert [env.step(np.int8(0))[2] for _ in range(3)] == [False, False, True]
    with pytest.raises(ResetNeeded):
        env.step(0)
    with pytest.raises(InputError, match="either a model"):
        gymnasium.make(NAME, model=env.model, seed=1)

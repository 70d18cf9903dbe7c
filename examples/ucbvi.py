"""UCBVI on the hard episodic class, beside the minimax lower bound.

python examples/ucbvi.py ucbvi.png
"""

import sys

import gymnasium
import numpy as np

from kpreduce import compare_regret, plot_regret
from kpreduce.episodic import hard_mdp


def ucbvi(env, episodes, seed):
    """The pseudo-regret of each episode. The bonus is Hoeffding's, with small constants."""
    horizon, states, actions = env.observation_space[0].n - 1, env.observation_space[1].n, env.action_space.n
    moves = np.zeros((horizon, states, actions, states))
    earned = np.zeros((horizon, states, actions))
    gaps = np.zeros(episodes)
    for episode in range(episodes):
        visits = moves.sum(axis=3)
        divisor = np.maximum(visits, 1)
        optimism = np.zeros((horizon, states, actions))
        values = np.zeros(states)
        for stage in reversed(range(horizon)):
            most = horizon - stage
            estimate = (earned[stage] + moves[stage] @ values) / divisor[stage]
            bonus = (most - 1) / 2 / np.sqrt(divisor[stage])
            optimism[stage] = np.where(visits[stage] > 0, np.minimum(estimate + bonus, most), most)
            values = optimism[stage].max(axis=1)
        (stage, state), _ = env.reset(seed=seed if episode == 0 else None)
        terminated = False
        while not terminated:
            action = optimism[stage, state].argmax()
            (next_stage, next_state), reward, terminated, _, info = env.step(action)
            moves[stage, state, action, next_state] += 1
            earned[stage, state, action] += reward
            gaps[episode] += info["gap"]
            stage, state = next_stage, next_state
    return gaps


def main(picture, episodes=2000):
    model = hard_mdp(states=6, actions=2, horizon=6, episodes=episodes)
    # The bound is on the mean over the arms, so there is one run for each.
    members = [model.with_arm(arm) for arm in range(model.arm_count)]
    name = "kpreduce.interop.environments:kpreduce/HardEpisodic-v0"
    gaps = [ucbvi(gymnasium.make(name, model=member), episodes, seed) for seed, member in enumerate(members)]
    comparison = compare_regret(model, gaps)
    plot_regret(comparison, picture, label="UCBVI")
    return comparison


if __name__ == "__main__":
    print(main(sys.argv[1] if len(sys.argv) > 1 else "ucbvi.png"))

"""The index learner IMED on a Bernoulli bandit, beside K(M)·log T.

The bound is on the slope as T grows, so at a finite T a good learner may lie below it.

    python examples/bandit_index.py bandit.png
"""

import sys

import gymnasium
import numpy as np
from scipy.special import rel_entr

from kpreduce import compare_regret, plot_regret


def imed(envs, steps, seed):
    """The gap of each step, with a row for each copy of the environment."""
    copies = np.arange(envs.num_envs)
    pulls = np.zeros((envs.num_envs, envs.single_action_space.n))
    wins = np.zeros_like(pulls)
    gaps = np.zeros((envs.num_envs, steps))
    envs.reset(seed=seed)
    for step in range(steps):
        if step < pulls.shape[1]:
            arms = np.full(envs.num_envs, step)
        else:
            means = wins / pulls
            best = means.max(axis=1, keepdims=True).clip(max=1 - 1 / step)
            divergence = (rel_entr(means, best) + rel_entr(1 - means, 1 - best)) * (means < best)
            arms = (pulls * divergence + np.log(pulls)).argmin(axis=1)
        _, rewards, _, _, info = envs.step(arms)
        pulls[copies, arms] += 1
        wins[copies, arms] += rewards
        gaps[:, step] = info["gap"]
    return gaps


def main(picture, steps=20_000):
    name = "kpreduce.interop.environments:kpreduce/MDP-v0"
    envs = gymnasium.make_vec(name, num_envs=64, model="example:bandit:means=0.9,0.8,0.5,0.1")
    comparison = compare_regret(envs.unwrapped.mdp, imed(envs, steps, seed=0))
    plot_regret(comparison, picture, label="IMED")
    return comparison


if __name__ == "__main__":
    print(main(sys.argv[1] if len(sys.argv) > 1 else "bandit.png"))

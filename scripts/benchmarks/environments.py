"""Steps per second of the environments, beside Gymnasium's FrozenLake.

    python scripts/benchmarks/environments.py

All are unwrapped and play random actions drawn beforehand; resets are timed too. The rounds interleave the
environments, and each keeps its best CPU time.
"""

import time

import gymnasium
import numpy as np
from gymnasium.vector import SyncVectorEnv

from kpreduce.interop.environments import register_environments

COPIES = 256
ROUNDS = 7
HARD, ANY = "kpreduce/HardEpisodic-v0", "kpreduce/MDP-v0"
CASES = {
    "hard class, S=4, A=2, H=3": (HARD, {"states": 4, "actions": 2, "horizon": 3, "epsilon": 0.1}),
    "hard class, S=24, A=4, H=12": (HARD, {"states": 24, "actions": 4, "horizon": 12, "epsilon": 0.1}),
    "hard class, S=10^6, A=2, H=60": (HARD, {"states": 10**6, "actions": 2, "horizon": 60, "epsilon": 0.1}),
    "Bernoulli bandit": (ANY, {"model": "example:bandit"}),
    "RiverSwim, 6 states": (ANY, {"model": "example:riverswim"}),
    "DeepSea, Gaussian rewards": (ANY, {"model": "example:deepsea:size=20"}),
    "random, 200 states, 20 successors": (ANY, {"model": "example:random_sparse:states=200:successors=20"}),
}


def frozen_lake():
    return gymnasium.make("FrozenLake-v1").unwrapped


def single_rate(env, steps=30_000):
    actions = np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist()
    env.reset(seed=0)
    start = time.process_time()
    for action in actions:
        if env.step(action)[2]:
            env.reset()
    return steps / (time.process_time() - start)


def vector_rate(envs, steps=200):
    actions = np.random.default_rng(0).integers(envs.single_action_space.n, size=(steps, COPIES))
    envs.reset(seed=0)
    start = time.process_time()
    for batch in actions:
        envs.step(batch)
    return steps * COPIES / (time.process_time() - start)


def main():
    register_environments()
    pairs = {"FrozenLake-v1": (frozen_lake(), SyncVectorEnv([frozen_lake] * COPIES))}
    for label, (name, options) in CASES.items():
        pairs[label] = gymnasium.make(name, **options).unwrapped, gymnasium.make_vec(name, COPIES, **options)
    rounds = [[(single_rate(env), vector_rate(envs)) for env, envs in pairs.values()] for _ in range(ROUNDS)]
    rates = np.max(rounds, axis=0)
    print(f"| environment | steps/s | ratio | steps/s, {COPIES} copies | ratio |\n|---|--:|--:|--:|--:|")
    for label, (single, vector), ratios in zip(pairs, rates, rates / rates[0], strict=True):
        print(f"| {label} | {single:,.0f} | {ratios[0]:.1f} | {vector:,.0f} | {ratios[1]:.1f} |")


if __name__ == "__main__":
    main()

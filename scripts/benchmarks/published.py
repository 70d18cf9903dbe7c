"""Recreate a random sample of Pisinger's instances from their names, and solve each to its published optimum.

    python scripts/benchmarks/published.py OPTIMA

Each line of OPTIMA holds a name, such as knapPI_3_200_1000_7, and its optimum.
"""

import argparse
import random
import time
from pathlib import Path
from statistics import median

from kpreduce.knapsack.generate import published_knapsack
from kpreduce.knapsack.solve import solve_knapsack


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("optima", type=Path)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--time-limit", type=float, default=10)
    options = parser.parse_args()
    rows = [line.split() for line in options.optima.read_text().splitlines()]
    seconds, wrong, stopped = [], 0, 0
    for name, published in random.Random(options.seed).sample(rows, options.count):
        knapsack = published_knapsack(name)
        started = time.process_time()
        solution = solve_knapsack(knapsack, time_limit=options.time_limit)
        seconds.append(time.process_time() - started)
        if not solution.lower <= int(published) <= solution.upper:
            wrong += 1
            print(f"{name}: WRONG: {solution.lower} to {solution.upper}, published {published}", flush=True)
        elif solution.optimum is None:
            stopped += 1
            print(f"{name}: {solution.stopped}: {solution.lower} to {solution.upper}", flush=True)
    print(f"{len(seconds) - wrong - stopped} match, {wrong} wrong, {stopped} stopped")
    print(f"CPU seconds: median {median(seconds):.4f}, longest {max(seconds):.2f}, all {sum(seconds):.1f}")
    return bool(wrong)


if __name__ == "__main__":
    raise SystemExit(main())

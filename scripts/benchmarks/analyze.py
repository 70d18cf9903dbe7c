"""Time `analyze` beside Storm's exact long-run average, and check that the gains are equal.

    python scripts/benchmarks/analyze.py [--storm-limit SECONDS] [--repeats N] [MODEL...]

A MODEL is ring:WIDGETS or anything that `load_model` reads. Times are CPU seconds, the best of the repeats,
for a model already in memory. Storm finds the gain alone; kpreduce's time covers the gain, the bias, the gaps
and the optimal pairs, as fractions.
"""

import argparse
import math
import multiprocessing
import random
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from kpreduce.exact.numbers import rational
from kpreduce.interop.load import load_model
from kpreduce.interop.model_export import export_model
from kpreduce.mdp.analysis import analyze
from kpreduce.mdp.model import MDP

MODELS = [
    "ring:1000",
    "example:riverswim:states=200",
    "example:random_sparse:states=30:actions=3:successors=3:seed=1",
    "example:random_sparse:states=100:actions=3:successors=3:seed=1",
    "example:random_sparse:states=300:actions=3:successors=3:seed=1",
    "example:random_sparse:states=1000:actions=2:successors=2:seed=1",
    "example:grid:width=30:height=30",
    "ring:100000",
]


def ring(widgets):
    """Widgets whose first state has two actions: a fair coin, or a bold one at a price."""
    draw = random.Random(0).random
    pairs = []
    for k in range(widgets):
        pick, skip, onward = f"pick-{k}", f"skip-{k}", {f"choose-{(k + 1) % widgets}": 1}
        pairs += [
            (f"choose-{k}", "fair", 0, {pick: "1/2", skip: "1/2"}),
            (f"choose-{k}", "bold", -int(250 * draw()), {pick: "3/4", skip: "1/4"}),
            (pick, "go", 1 + int(1000 * draw()), onward),
            (skip, "go", 0, onward),
        ]
    return MDP.from_pairs(pairs)


def best_time(work, repeats):
    best = math.inf
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        best = min(best, time.process_time() - start)
        if best > 2:
            break
    return best, result


def ours(mdp):
    # A copy, so that no repeat finds the model's cached tables.
    result = analyze(replace(mdp))
    return result.gain, result.bias, result.gaps, result.optimal_pairs


def storm(path, repeats):
    import resource

    import stormpy

    resource.setrlimit(resource.RLIMIT_AS, (4 * 2**30, 4 * 2**30))
    model = stormpy.build_model_from_drn[stormpy.Rational](path)
    question = stormpy.parse_property('R{"r"}max=? [LRA]')
    return best_time(lambda: str(stormpy.model_checking(model, question).get_value(0)), repeats)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--storm-limit", type=float, default=60, help="0 leaves Storm out")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print("| model | states | kpreduce (s) | Storm (s) | ratio |\n|---|---|---|---|---|")
    for name in options.models:
        mdp = ring(int(name[5:])) if name.startswith("ring:") else load_model(name, means_only=True).mdp
        seconds, (gain, *_) = best_time(lambda mdp=mdp: ours(mdp), options.repeats)
        theirs = "not run | "
        if options.storm_limit:
            with (
                tempfile.TemporaryDirectory() as folder,
                multiprocessing.get_context("spawn").Pool(1) as pool,
            ):
                export_model(mdp, "drn", path := Path(folder, "model.drn"))
                try:
                    peer, answer = pool.apply_async(storm, (path, options.repeats)).get(options.storm_limit)
                    assert rational(answer) == rational(gain), name
                    theirs = f"{peer:.3g} | {peer / seconds:.1f}"
                except multiprocessing.TimeoutError:
                    theirs = f"no answer in {options.storm_limit:g} s | "
                except MemoryError:
                    theirs = "over 4 GB | "
        print(f"| {name} | {len(mdp.states):,} | {seconds:.3g} | {theirs} |", flush=True)


if __name__ == "__main__":
    main()

"""Time `kpreduce analyze` beside exact Storm or another checkout of kpreduce, and check that the gains are equal.

    python scripts/benchmarks/analyze.py [--baseline FOLDER] [--limit SECONDS] [--repeats N] [MODEL...]

A MODEL is ring:WIDGETS, floats:STATES, or anything that `load_model` reads. Each program is a whole process that
reads a file. Times are by the wall clock, the best of the repeats. Storm finds the gain alone; kpreduce also finds the
bias, the gaps and the optimal pairs.
"""

import argparse
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from kpreduce import MDP, analyze, export, from_arrays, load_model, write_model
from kpreduce.exact.numbers import rational

MODELS = ["ring:1000", "ring:3000", "example:riverswim:states=200", "example:grid:width=30:height=30"]
STORM = """
import sys, stormpy
model = stormpy.build_model_from_drn[stormpy.Rational](sys.argv[1])
print(stormpy.model_checking(model, stormpy.parse_property('R{"r"}max=? [LRA]')).get_value(0))
"""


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


def floats(states):
    """Three actions with five next states each, whose probabilities and means are random doubles."""
    draw = np.random.default_rng(1)
    kernel = np.zeros((states, 3, states))
    for pair in np.ndindex(states, 3):
        kernel[pair][draw.choice(states, 5, replace=False)] = draw.dirichlet(np.ones(5))
    return from_arrays(kernel, draw.random((states, 3)), axes="state,action,next", law="bernoulli")


def timed(arguments, options, folder, checkout=None):
    """The least time of a Python process and what it printed, or None if it fails or passes the limit."""
    environment = os.environ | ({"PYTHONPATH": str(checkout)} if checkout else {})
    best = math.inf
    for _ in range(options.repeats):
        started = time.perf_counter()
        try:
            output = subprocess.check_output(
                [sys.executable, *arguments],
                cwd=folder,
                env=environment,
                text=True,
                stderr=subprocess.DEVNULL,
                timeout=options.limit,
            )
        except subprocess.SubprocessError:
            return None
        best = min(best, time.perf_counter() - started)
        if best > 3:
            break
    return best, output


def compare(name, options, folder):
    """A row of the table."""
    kind, _, size = name.partition(":")
    makers = {"ring": ring, "floats": floats}
    mdp = makers[kind](int(size)) if kind in makers else load_model(name, means_only=True).mdp
    # Only the model itself is written, so that any release reads the file.
    plain = MDP(mdp.states, mdp.state_of, mdp.actions, mdp.rewards, mdp.rows)
    write_model(plain, folder / "model.json")
    command = ["-m", "kpreduce", "analyze", Path(name).resolve() if Path(name).exists() else "model.json"]
    seconds, printed = timed(command, options, folder)
    if options.baseline:
        peer = timed(command, options, folder, options.baseline.resolve())
        assert peer is None or peer[1].splitlines()[0] == printed.splitlines()[0], name
    else:
        export(plain, "drn", folder / "model.drn")
        peer = timed(["-c", STORM, "model.drn"], options, folder)
        assert peer is None or rational(peer[1]) == rational(analyze(mdp).gain), name
    theirs = f"{peer[0]:.3g} | {peer[0] / seconds:.1f}" if peer else f"no answer in {options.limit:g} s | "
    return f"| {name} | {len(mdp.states):,} | {seconds:.3g} | {theirs} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument(
        "--baseline", type=Path, help="another checkout of kpreduce, to time in place of Storm"
    )
    parser.add_argument("--limit", type=float, default=60)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    peer = "baseline" if options.baseline else "Storm"
    print(f"| model | states | kpreduce (s) | {peer} (s) | ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.models:
            print(compare(name, options, Path(folder)), flush=True)


if __name__ == "__main__":
    main()

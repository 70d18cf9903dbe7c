"""`solve`, `check` and start-up beside their peers, in one run. Answers are compared as well as times.

python scripts/benchmarks/solve.py --help
"""

import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import geometric_mean, median
from typing import Annotated

import typer
from textbook_milp import textbook_answer

import kpreduce

app = typer.Typer(add_completion=False, help=__doc__.splitlines()[0])
KPREDUCE = [sys.executable, "-m", "kpreduce"]
PLAIN_CPSAT = shlex.join([sys.executable, str(Path(__file__).with_name("plain_cpsat.py"))])
TEXTBOOK_MILP = [sys.executable, Path(__file__).with_name("textbook_milp.py")]
PISINGER_CLASSES = ["1", "2", "3", "4", "5", "6", "9", "11", "12", "13", "14", "15", "16"]
FAMILY_SIZES = [(40, 100), (60, 150), (80, 200), (100, 250), (140, 350), (200, 500)]


def timed(function, *arguments, **options):
    started = time.perf_counter()
    result = function(*arguments, **options)
    return result, time.perf_counter() - started


def process(*command):
    """A command's first word of output, its seconds and its peak megabytes."""
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as child:
        words = child.stdout.read().split() or [""]
        usage = os.wait4(child.pid, 0)[2]
    return words[0], time.perf_counter() - started, usage.ru_maxrss / 1024


def race(heats, limit):
    """Print each heat of (name, our answer and seconds, the peer's), and the geometric mean of the ratios."""
    ratios, stopped, differing, by_answer = [], [0, 0], 0, {}
    for name, *sides in heats:
        answers = [answer for answer, _ in sides]
        ours, theirs = (limit if answer == "unknown" else seconds for answer, seconds in sides)
        stopped = [count + (answer == "unknown") for count, answer in zip(stopped, answers, strict=True)]
        differing += set(answers) == {"yes", "no"}
        ratios.append(theirs / ours)
        by_answer.setdefault(answers[0], []).append(ratios[-1])
        print(
            f"{name[-60:]:60} ours {answers[0]:7} {ours:7.3f}  peer {answers[1]:7} {theirs:7.3f}  {ratios[-1]:7.1f}x"
        )
    print(
        f"{len(ratios)} instances: {geometric_mean(ratios):.1f}x, from {min(ratios):.2f}x to {max(ratios):.0f}x; "
        f"time-outs {stopped[0]} ours and {stopped[1]} the peer's; {differing} answers differ"
    )
    for answer, own in by_answer.items():
        print(f"{len(own)} where ours is {answer}: {geometric_mean(own):.1f}x")


def sampled_files(paths, least_items, sample, seed):
    """Each file that is large enough, with its first knapsack; or a seeded sample of them."""
    knapsacks = {file: kpreduce.read_knapsacks(file)[0] for file in kpreduce.find_instances(paths).files}
    files = sorted(file for file, knapsack in knapsacks.items() if len(knapsack.values) >= least_items)
    return [(file, knapsacks[file]) for file in random.Random(seed).sample(files, sample or len(files))]


def verdict_alone(problem, limit):
    # A fresh family, so that divergences are worked out inside the timing.
    fresh = replace(problem, family=replace(problem.family))
    solution, seconds = timed(kpreduce.solve, fresh, time_limit=limit, certify=False)
    return solution.answer, seconds


@app.command()
def files(
    paths: list[str],
    peer: Annotated[str, typer.Option(help="A command that takes FILE VALUE SECONDS.")] = PLAIN_CPSAT,
    problem: str = "confusing-model",
    least_items: int = 200,
    sample: Annotated[int, typer.Option(help="Take this many of the files, at random.")] = 0,
    seed: int = 1,
    limit: float = 10,
):
    """Whole processes: `solve`, with its check, on the shuffled ring at opt + 1, and the peer on the bare knapsack."""

    def heats(folder):
        for file, knapsack in sampled_files(paths, least_items, sample, seed):
            if (optimum := kpreduce.solve_knapsack(knapsack, time_limit=6 * limit).optimum) is None:
                print(f"{file}: left out, since its optimum is not known")
                continue
            kpreduce.write_model(
                kpreduce.reduce(knapsack, problem, optimum + 1, shuffle=1).problem, folder / "ring"
            )
            kpreduce.write_knapsack(knapsack, folder / "bare")
            answer, seconds, _ = process(*KPREDUCE, "solve", folder / "ring", "--time-limit", limit)
            if not problem.startswith("confusing"):
                answer = {"yes": "no", "no": "yes"}.get(answer, answer)
            yield (
                file,
                (answer, seconds),
                process(*shlex.split(peer), folder / "bare", optimum + 1, limit)[:2],
            )

    with tempfile.TemporaryDirectory() as folder:
        race(heats(Path(folder)), limit)


@app.command()
def rings(items: int = 200, seed: int = 37, limit: float = 10):
    """In process: shuffled rings of Pisinger's classes at opt and opt + 1, against the textbook MILP."""

    def heats():
        for kind in PISINGER_CLASSES:
            knapsack = kpreduce.generate_knapsack(kind, items, seed=seed)
            for threshold in "opt", "opt+1":
                ring = kpreduce.reduce(knapsack, "confusing-model", threshold, shuffle=seed).problem
                yield (
                    f"{knapsack.name} at {threshold}",
                    verdict_alone(ring, limit),
                    textbook_answer(ring, limit),
                )

    race(heats(), limit)


@app.command()
def families(kinds: list[str], seed: int = 11, lift: str = "1/10", limit: float = 10, least_states: int = 0):
    """Families with no ring, α on each side of the truth, against the textbook MILP.

    Each is timed as whole processes, with our check, and then to the verdict alone inside one process.
    """
    processes, verdicts = {kind: [] for kind in kinds}, {kind: [] for kind in kinds}
    sizes = [size for size in FAMILY_SIZES if size[0] >= least_states]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "problem.json")
        for kind, (states, alternatives), side in product(kinds, sizes, ["yes", "no"]):
            name = f"{kind}, {states} states, {alternatives} alternatives, {side}"
            options = {"alternatives": alternatives, "seed": seed, "lift": lift, "digits": 3}
            problem = kpreduce.generate_problem(kind, states, answer=side, **options)
            kpreduce.write_model(problem, file)
            ours = process(*KPREDUCE, "solve", file, "--time-limit", 60)
            theirs, seconds = timed(subprocess.check_output, [*TEXTBOOK_MILP, file, str(limit)], text=True)
            answer, in_highs = theirs.split()
            processes[kind].append((name, ours[:2], (answer, seconds)))
            verdicts[kind].append((name, verdict_alone(problem, 60), (answer, float(in_highs))))
    for title, heats in ("whole processes", processes), ("verdicts alone", verdicts):
        print(f"\n{title}")
        race([heat for own in heats.values() for heat in own], limit)
        for kind, own in heats.items():
            print(f"{kind}: {geometric_mean(theirs[1] / ours[1] for _, ours, theirs in own):.1f}x")


@app.command()
def checking(items: int = 1000, seeds: int = 3):
    """In process: checking a ring's "no" against solving it."""
    ratios = []
    for kind in PISINGER_CLASSES:
        for seed in range(25, 100, 75 // seeds):
            knapsack = kpreduce.generate_knapsack(kind, items, data_range=1000 * 10 ** (seed % 2), seed=seed)
            ring = kpreduce.reduce(knapsack, "confusing-model", "opt+1", shuffle=seed).problem
            solution = kpreduce.solve(ring)
            solving, seconds = solution.seconds, solution.certifying_seconds
            ratios.append(seconds / solving)
            print(
                f"{knapsack.name:30} {solution.answer}  solve {solving:.3f}  check {seconds:.3f}  {ratios[-1]:.1f}x"
            )
    print(
        f"{len(ratios)} instances: checking takes {geometric_mean(ratios):.1f}x solving, at most {max(ratios):.1f}x"
    )


@app.command()
def scaling(problem: str = "confusing-model", small: int = 10_000, large: int = 100_000, rounds: int = 3):
    """Whole processes: time and memory of `reduce`, `solve` and `check` at two sizes, best of some rounds."""
    with tempfile.TemporaryDirectory() as folder:
        bare, ring, proof = (Path(folder, name) for name in ("bare", "ring", "proof"))
        commands = [
            ["reduce", bare, "--problem", problem, "--threshold", "opt+1", "--shuffle", 1, "-o", ring],
            ["solve", ring, "--certificate", proof],
            ["check", ring, proof],
        ]
        for kind in "uncorrelated", "weakly-correlated":
            costs = []
            for items in small, large:
                process(*KPREDUCE, "generate", kind, "--items", items, "--seed", 50, "-o", bare)
                costs.append(
                    [min(process(*KPREDUCE, *command) for _ in range(rounds)) for command in commands]
                )
            for command, (_, time_1, memory_1), (word, time_2, memory_2) in zip(
                commands, *costs, strict=True
            ):
                print(
                    f"{kind:18} {command[0]:7} {word[-6:]:7} "
                    f"{time_1:5.2f} s to {time_2:5.2f} s ({time_2 / time_1:.1f}x)  "
                    f"{memory_1:4.0f} MB to {memory_2:4.0f} MB ({memory_2 / memory_1:.1f}x)"
                )


@app.command()
def startup(rounds: int = 21):
    """Whole processes: `--help` and a small `knapsack`, against importing numpy and typer."""
    commands = {
        "import numpy, typer": [sys.executable, "-c", "import numpy, typer"],
        "kpreduce --help": [*KPREDUCE, "--help"],
        "kpreduce knapsack": [
            *KPREDUCE,
            "knapsack",
            Path(__file__).parents[2] / "instances/demo/correlated.in",
        ],
    }
    samples = [[process(*command)[1] for command in commands.values()] for _ in range(rounds)]
    medians = [median(column) for column in zip(*samples, strict=True)]
    for name, seconds in zip(commands, medians, strict=True):
        print(f"{name:20} {seconds:.3f} s  {seconds / medians[0]:.2f}x")


if __name__ == "__main__":
    app()

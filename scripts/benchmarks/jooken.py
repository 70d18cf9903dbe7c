"""Solve the 3,240 knapsacks of Jooken, Leyman and De Causmaecker, and compare with their published optima.

    python scripts/benchmarks/jooken.py REPOSITORY RESULTS [--only open|published] [--verify] [--table FILE]

REPOSITORY is a copy of JorikJooken/knapsackProblemInstances. Each knapsack is solved, its items are added up, and
the checker replays the argument that no set is worth more. --verify runs `kpreduce verify` instead, which also solves
its rings for all four problems, and needs its own RESULTS. A run resumes from RESULTS. The table lists the optima that
were not published.
"""

import argparse
import csv
import json
import time
from pathlib import Path

import kpreduce
from kpreduce.checker.knapsack import refutes
from kpreduce.limits import Deadline, paused_collector
from kpreduce.pareto.model import MultipleChoice
from kpreduce.pareto.search import maximise

OPEN = -1


def certified(file):
    """A record of the knapsack's optimum, which is None unless both halves of its proof hold."""
    [knapsack] = kpreduce.read_knapsacks(file)
    weights = [[0, weight] for weight in knapsack.weights]
    values = [[0, value] for value in knapsack.values]
    started = time.process_time()
    outcome = maximise(MultipleChoice(weights, values, knapsack.capacity), Deadline())
    solved = time.process_time()
    items = [item for item, taken in enumerate(outcome.choice, 1) if taken]
    reached = knapsack.fits(items) and knapsack.value_of(items) == outcome.value
    unbeaten = outcome.argument and refutes(
        weights, values, knapsack.capacity, outcome.value + 1, outcome.argument, Deadline()
    )
    return {
        "name": file.parent.name,
        "optimum": outcome.value if reached and unbeaten else None,
        "solve": round(solved - started, 3),
        "check": round(time.process_time() - solved, 3),
    }


def solve_directly(files, results):
    results.touch()
    records = {record["name"]: record for record in map(json.loads, results.read_text().splitlines())}
    with results.open("a") as stream, paused_collector():
        for file in files:
            if file.parent.name not in records:
                records[file.parent.name] = record = certified(file)
                print(json.dumps(record), file=stream, flush=True)
    for step in "solve", "check":
        seconds = [records[file.parent.name][step] for file in files]
        print(f"CPU seconds to {step}: {sum(seconds):.0f} in all, and {max(seconds):.1f} at most")
    return {name: record["optimum"] for name, record in records.items()}


def verify(files, results):
    campaign = kpreduce.verify(files, results=results, jobs=0)
    print(campaign.tally())
    agreed = [result for result in campaign.results if result.status == "agree"]
    return {Path(result.instance).parent.name: result.optimum for result in agreed}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("repository", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument(
        "--only", choices=["open", "published"], help="those without, or with, a published optimum"
    )
    parser.add_argument("--verify", action="store_true")
    parser.add_argument("--table", type=Path, metavar="FILE")
    options = parser.parse_args()
    if options.table and options.only == "published":
        parser.error("the table needs the open instances")
    with (options.repository / "optima.csv").open() as stream:
        published = {row["name"]: int(row["optimum"]) for row in csv.DictReader(stream)}
    unpublished = [name for name, optimum in published.items() if optimum == OPEN]
    known = [name for name, optimum in published.items() if optimum != OPEN]
    names = {"open": unpublished, "published": known, None: unpublished + known}[options.only]
    files = [options.repository / "problemInstances" / name / "test.in" for name in names]
    optima = (verify if options.verify else solve_directly)(files, options.results)

    failed = [
        name for name in names if optima.get(name) is None or published[name] not in (OPEN, optima[name])
    ]
    for name in failed:
        print(f"{name}: found {optima.get(name)}, published {published[name]}")
    print(
        f"{len(names) - len(failed)} of {len(names)} are proved, and match wherever an optimum is published"
    )
    if options.table and not failed:
        rows = [f"{name},{optima[name]}\n" for name in sorted(unpublished)]
        options.table.write_text("".join(["name,optimum\n", *rows]))
    return bool(failed)


if __name__ == "__main__":
    raise SystemExit(main())

"""The ``reduce`` command."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from kpreduce.cli.console import note, say, say_json
from kpreduce.cli.knapsack_input import KnapsackOptions
from kpreduce.cli.options import ConstantsOption, Json, Output, TimeLimit
from kpreduce.cli.time_budget import TimeBudget
from kpreduce.problems.kinds import Constants, Question

app = typer.Typer()


@app.command("reduce")
def command(
    file: Annotated[Path, typer.Argument(help="A knapsack file; - is standard input.")],
    problem: Annotated[Question, typer.Option(help="The question to ask of the ring.")],
    threshold: Annotated[str, typer.Option(metavar="V|opt|opt+1", help="The value to reach.")],
    output: Output,
    shuffle: Annotated[
        int | None, typer.Option(metavar="SEED", min=0, help="Hide the names and order of states.")
    ] = None,
    constants: ConstantsOption = Constants.CORRECTED,
    *,
    reading: KnapsackOptions,
    time_limit: TimeLimit = None,
    json: Json = False,
) -> None:
    """Turn a knapsack into a problem about a ring of CHOOSE widgets.

    Alternative item-k stands for item k, shuffled or not.

    \b
    Example:
      kpreduce reduce instances/demo/three-items.txt --problem regret --threshold opt -o ring.json
    """
    from kpreduce.errors import located
    from kpreduce.exact.numbers import exact_text
    from kpreduce.files import STANDARD_STREAM, refuse_overwrite
    from kpreduce.knapsack.read import read_knapsack, source_files
    from kpreduce.problems.writer import write_model
    from kpreduce.reduction.reduce import reduce

    refuse_overwrite(output, source_files(file))
    budget = TimeBudget(time_limit)
    with budget.enforced():
        knapsack = read_knapsack(file, reading.read_options())
    with located(knapsack.name), budget.enforced("building the ring"):
        reduction = reduce(
            knapsack, problem, threshold, shuffle=shuffle, constants=constants, time_limit=budget.left()
        )
    write_model(reduction.problem, output)
    if str(output) == STANDARD_STREAM:
        note(f"{knapsack.name}: {knapsack.reading}")
        return
    value = exact_text(reduction.threshold)
    states = len(reduction.problem.family.reference.states)
    if json:
        say_json(
            {
                "instance": knapsack.name,
                "problem": problem,
                "threshold": value,
                "states": states,
                "output": str(output),
                "reading": knapsack.reading and asdict(knapsack.reading),
            }
        )
    else:
        say(f"{output}: {problem} at V = {value}, on {states} states")
        say(f"  {knapsack.name}: {knapsack.reading}")

from pathlib import Path
from typing import Annotated

import typer

from kpreduce.cli.console import Exit, finish, note, outward, say, say_json
from kpreduce.cli.options import BackendOption, Json, MilpSolverOption, TimeLimit
from kpreduce.cli.time_budget import TimeBudget
from kpreduce.problems.kinds import Backend, Question

app = typer.Typer()


@app.command("least")
def command(
    file: Annotated[Path, typer.Argument(help="A family or a problem whose pairs carry a measure.")],
    backend: BackendOption = Backend.AUTO,
    milp_solver: MilpSolverOption = None,
    time_limit: TimeLimit = None,
    json: Json = False,
) -> None:
    """Find the least informative confusing member under the file's measure.

    If the file has a beta, the member's gain must exceed it too. In a confusing-model file that is all it must
    do, so the result is the value above which alpha gives a yes.

    \b
    Example:
      kpreduce least instances/families/shortcut.json
    """
    from kpreduce.errors import InputError, located
    from kpreduce.exact.numbers import exact_text
    from kpreduce.problems.reader import read_document
    from kpreduce.solvers.least import least_informative

    budget = TimeBudget(time_limit)
    with budget.enforced():
        document = read_document(file)
    with located(file):
        if not any(document.measure):
            raise InputError("no pair has a 'measure', so every member has information 0")
        least = least_informative(
            document.family(),
            document.measure,
            beta=document.thresholds.get("beta"),
            confusing=document.question is not Question.CONFUSING_MODEL,
            backend=backend,
            milp_solver=milp_solver,
            time_limit=budget.left(),
        )
    bounds = outward(least.lower, least.upper)
    gain = None if least.gain is None else exact_text(least.gain)
    if json:
        say_json(
            {
                "instance": str(file),
                "witness": least.witness,
                **bounds,
                "gain": gain,
                "stopped": least.stopped,
                "backend_wrong": least.backend_wrong,
            }
        )
    elif least.witness is None:
        say(
            f"unknown: {least.stopped} before any member was found"
            if least.stopped
            else "no member qualifies"
        )
    else:
        label = f"best so far ({least.stopped})" if least.stopped else "witness"
        say(f"{label}: {', '.join(least.witness) or 'the reference model'}")
        say(f"least information: from {bounds['lower']} to {bounds['upper']}")
        say(f"gain: {gain}")
    if least.backend_wrong:
        note(f"{backend} was wrong: it overlooked a member that kpreduce's own engine then found")
        finish(Exit.WRONG)
    finish(Exit.LIMIT if least.stopped else Exit.ANSWERED)

"""``kpreduce informative``: whether a measure gathers enough information."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kpreduce.bound.spaces import DEFAULT_SECONDS
from kpreduce.cli.commands.bound import CertificateOption, SpaceOption, save_certificate
from kpreduce.cli.console import Exit, finish, note, outward, say, say_json
from kpreduce.cli.model_input import ModelOptions, Source
from kpreduce.cli.options import BackendOption, Json, TimeLimit
from kpreduce.cli.time_budget import TimeBudget
from kpreduce.problems.kinds import Answer, Backend

if TYPE_CHECKING:
    from kpreduce.bound.informative import Informativeness

app = typer.Typer()


@app.command("informative")
def command(
    source: Source,
    measure: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="JSON masses by state, then action, or the output of bound --json; - is standard input. "
            "By default, the model's own measure.",
        ),
    ] = None,
    space: SpaceOption = None,
    certificate: CertificateOption = None,
    *,
    reading: ModelOptions,
    backend: BackendOption = Backend.AUTO,
    time_limit: TimeLimit = DEFAULT_SECONDS,
    as_json: Json = False,
) -> None:
    """Test whether every confusing model has information at least 1 under a measure.

    \b
    Example:
      kpreduce informative example:figure-3 --space rewards --measure visits.json
    """
    from kpreduce.bound.informative import check_measure
    from kpreduce.bound.inputs import read_measure
    from kpreduce.errors import InputError, located
    from kpreduce.files import refuse_overwrite

    if certificate:
        refuse_overwrite(certificate, [source, measure or source])
    budget = TimeBudget(time_limit)
    with budget.enforced():
        document = reading.load(source)
    if measure is None and not any(document.measure):
        raise InputError(f"{source}: no pair has a 'measure'; give one with --measure")
    masses = (
        document.mdp.by_pair(document.measure) if measure is None else read_measure(measure, document.mdp)
    )
    with located(source):
        result = check_measure(
            document,
            masses,
            space,
            time_limit=budget.left(),
            certify=certificate is not None,
            backend=backend,
        )
    try:
        _report(source, result, as_json)
    finally:
        save_certificate(result.certificate, certificate)
    unfinished = result.answer == Answer.UNKNOWN or (certificate and not result.certificate)
    finish(Exit.LIMIT if unfinished else Exit.ANSWERED)


def _report(source: str, result: "Informativeness", as_json: bool) -> None:
    from kpreduce.bound.text import approximate, bracket_text, change_lines
    from kpreduce.exact.numbers import exact_text

    if as_json:
        say_json(
            {
                "instance": source,
                "answer": result.answer,
                **outward(result.lower, result.upper),
                "witness": result.witness and result.witness.record(),
                "cost": exact_text(result.cost),
                "imbalance": exact_text(result.imbalance),
                "stopped": result.stopped,
                "notes": result.notes,
            }
        )
    else:
        say(result.answer + (f" ({result.stopped})" if result.stopped else ""))
        if result.lower is None:
            say("no model of this space is confusing")
        else:
            say(bracket_text("least information", result.lower, result.upper))
        if result.witness:
            say(f"least informative model found: {'; '.join(change_lines(result.witness, 3))}")
        say(f"cost: {approximate(result.cost, 8)}")
        off = f"no; the flow is off by up to {approximate(result.imbalance, 2)}"
        say(f"invariant in the minor: {off if result.imbalance else 'yes'}")
    for line in result.notes:
        note(line)

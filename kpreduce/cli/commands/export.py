"""``kpreduce export``: a problem or an MDP in another tool's format."""

from typing import Annotated

import typer

from kpreduce.cli.console import note, say, say_json
from kpreduce.cli.model_input import ModelOptions, Source
from kpreduce.cli.options import Json, Output
from kpreduce.cli.time_budget import TimeBudget
from kpreduce.errors import InputError, located
from kpreduce.files import STANDARD_STREAM, refuse_overwrite

app = typer.Typer()


@app.command("export")
def command(
    source: Source,
    format: Annotated[
        str,
        typer.Option(
            "--format",
            metavar="FORMAT",
            help="lp, mps or opb for a problem; drn, prism, npz or dot for an MDP.",
        ),
    ],
    output: Output,
    textbook: Annotated[
        bool,
        typer.Option("--textbook", help="Write the plain occupation-measure MILP, not the compact model."),
    ] = False,
    optimise: Annotated[
        bool,
        typer.Option(
            "--optimise", help="Minimise the information in place of limiting it, and prove the optimum."
        ),
    ] = False,
    no_comments: Annotated[
        bool, typer.Option("--no-comments", help="Write a programme without comments.")
    ] = False,
    member: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Write the MDP that takes this alternative; repeat for each one."),
    ] = None,
    time_limit: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS", min=0, help="Give up proving that rounding keeps the answer after this."
        ),
    ] = None,
    *,
    reading: ModelOptions,
    json: Json = False,
) -> None:
    """Write a problem for MILP and pseudo-Boolean solvers, or an MDP for other tools.

    An export keeps the problem's answer or is refused. It says which answer "feasible" means.

    \b
    Example:
      kpreduce export ring.json --format lp -o ring.lp
      kpreduce export ring.json --format drn --member item-1 --member item-3 -o witness.drn
    """
    from kpreduce.interop.export import PROGRAMME_FORMATS, check_request, export
    from kpreduce.problems.certificates import plain

    format = format.lower()
    piped = str(output) == STANDARD_STREAM
    check_request(format, textbook=textbook, optimise=optimise, comments=not no_comments, member=bool(member))
    if json and piped:
        raise InputError("--json needs standard output for itself, so give -o a file")
    refuse_overwrite(output, [source])
    budget = TimeBudget(time_limit)
    with budget.enforced():
        # An .npz file states its reward laws, so a source that has none must be given one.
        document = reading.load(source, means_only=format != "npz")
    with located(source):
        if format in PROGRAMME_FORMATS:
            written = export(
                document.problem(),
                format,
                output,
                textbook=textbook,
                optimise=optimise,
                comments=not no_comments,
                time_limit=budget.left(),
            )
        else:
            written = export(
                document.family() if member else document.mdp, format, output, member=member or None
            )
    if json:
        keys = ["format", "model", "feasible_means", "equivalent", "variables", "rows"]
        keys += ["optimum", "witness"] * optimise
        say_json(
            {"instance": source, "output": str(output)} | {key: plain(getattr(written, key)) for key in keys}
        )
    elif format in PROGRAMME_FORMATS:
        tell = note if piped else say
        tell(f"{written.model} model: {written.variables} variables, {written.rows} rows")
        if not optimise:
            tell(f"feasible means {written.feasible_means}")
        elif written.optimum is None:
            tell("no member qualifies, so the programme is infeasible (certified)")
        else:
            tell(f"optimum {plain(written.optimum)} (certified)")
        if not written.equivalent:
            tell(
                f"rows are rounded, by a margin that is proved to keep the {'optimum' if optimise else 'answer'}"
            )

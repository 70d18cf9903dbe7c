"""``kpreduce bound``: a proved bracket on the regret lower bound K(M)."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kpreduce.bound.spaces import Space
from kpreduce.cli.console import Exit, finish, note, outward, progress, say, say_json, say_table
from kpreduce.cli.model_input import ModelOptions, Source
from kpreduce.cli.options import BackendOption, Json, TimeLimit
from kpreduce.cli.time_budget import TimeBudget
from kpreduce.problems.kinds import Backend

if TYPE_CHECKING:
    from kpreduce.bound.results import RegretBound
    from kpreduce.mdp.model import MDP

app = typer.Typer()

SpaceOption = Annotated[
    Space | None,
    typer.Option(
        help="What the learner does not know: the file's alternatives, the mean rewards, also the rows within "
        "their supports, all, or what the file states as unknown. Needed unless the file has alternatives."
    ),
]
CertificateOption = Annotated[
    Path | None, typer.Option("--certificate", metavar="OUT", help="Write the proof that `check` validates.")
]
_PAIRS_SHOWN = 15
_MODELS_SHOWN = 5
_CHANGES_SHOWN = 3


@app.command("bound")
def command(
    source: Source,
    space: SpaceOption = None,
    gap: Annotated[
        str | None,
        typer.Option(
            metavar="SHARE",
            help="Stop at this relative gap. By default, aim at 1e-6 and settle for 0.01, within two minutes.",
        ),
    ] = None,
    navigation: Annotated[bool, typer.Option(help="Ask that the measure be invariant.")] = True,
    closed_forms: Annotated[bool, typer.Option(help="Use closed forms where they hold.")] = True,
    certificate: CertificateOption = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Draw the measure, or a grid's costs, as .svg or .png.")
    ] = None,
    plot_model: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Draw how the heaviest binding model differs.")
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="List every pair and every binding model.")] = False,
    *,
    reading: ModelOptions,
    backend: BackendOption = Backend.AUTO,
    time_limit: TimeLimit = None,
    as_json: Json = False,
) -> None:
    """Prove a lower and an upper bound on K(M), the rate in the regret lower bound K(M) log T.

    \b
    Example:
      kpreduce bound example:riverswim --space rewards
      kpreduce bound model.npz --axes state,action,next --law bernoulli --space all --certificate proof.json
    """
    from kpreduce.bound.regret_bound import regret_bound
    from kpreduce.bound.text import bracket_text
    from kpreduce.errors import InputError, located
    from kpreduce.files import refuse_overwrite

    budget = TimeBudget(time_limit)
    with budget.enforced():
        document = reading.load(source)
    outputs = [path for path in (certificate, plot, plot_model) if path]
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise InputError("--certificate, --plot and --plot-model each need a file of their own")
    for path in outputs:
        refuse_overwrite(path, [source])
        if path is not certificate:
            from kpreduce.plots.figures import picture_format

            picture_format(path)
    with located(source), progress(log=True) as show:
        result = regret_bound(
            document,
            space,
            time_limit=budget.left(),
            gap=gap,
            navigation=navigation,
            closed_forms=closed_forms,
            certify=certificate is not None,
            backend=backend,
            progress=lambda lower, upper: show(bracket_text("K(M)", lower, upper)),
        )
    # A result that took long to find is saved even if it cannot be printed, and printed even if it cannot be saved.
    with ExitStack() as files:
        files.callback(_draw, result, document.mdp, plot, plot_model)
        files.callback(save_certificate, result.certificate, certificate)
        if as_json:
            say_json({"instance": source, **outward(result.lower, result.upper), **result.record()})
        else:
            _describe(result, navigation, full)
        for line in result.notes:
            note(line)
        if result.upper == 0 and all(reward.law == "noiseless" for reward in document.mdp.rewards):
            note("note: every reward is noiseless, so no mean can move; --law gives them a law")
    finish(Exit.LIMIT if result.limited else Exit.ANSWERED)


def save_certificate(certificate: dict[str, Any] | None, path: Path | None) -> None:
    from kpreduce.problems.certificates import write_certificate

    if path and certificate:
        write_certificate(certificate, path)
    elif path:
        note(f"{path} was not written: the search stopped before its proof was complete")


def _draw(result: "RegretBound", mdp: "MDP", plot: Path | None, plot_model: Path | None) -> None:
    if not (plot or plot_model):
        return
    from kpreduce.plots.graph import draw

    if plot:
        draw(mdp, plot, measure=result.visits)
    if plot_model and result.binding:
        draw(mdp, plot_model, confusing=result.binding[0])
    elif plot_model:
        note(f"{plot_model} was not written: there is no binding model")


def _describe(result: "RegretBound", navigation: bool, full: bool) -> None:
    from kpreduce.bound.text import approximate, bracket_text, change_lines, percent, policy_text

    say(bracket_text("K(M)", result.lower, result.upper))
    say(f"space    {result.space}{'' if navigation else ', without navigation constraints'}")
    say(f"stopped  {result.stopped}" + (f"; relative gap {approximate(result.gap, 2)}" if result.gap else ""))
    if result.unlimited:
        say(f"free     {', '.join(map('/'.join, result.unlimited))}: visited without limit, at no cost")
    if result.shares:
        say()
        say(
            "pairs by their share of K(M)"
            + (", in the cheapest measure against the models found" * result.limited)
        )
        rows = [
            [state, action, *(approximate(number, 6) for number in numbers), percent(share)]
            for state, action, *numbers, share in result.shares[: None if full else _PAIRS_SHOWN]
        ]
        say_table(["state", "action", "gap", "visits", "cost", "share"], rows)
    for number, model in enumerate(result.binding[: None if full else _MODELS_SHOWN], 1):
        weight = model.weight or 0 * result.lower
        say()
        say(f"binding model {number}: weight {approximate(weight, 6)} ({percent(weight / result.lower)})")
        for line in change_lines(model, None if full else _CHANGES_SHOWN):
            say(f"  {line}")
        say(f"  makes optimal: {policy_text(model, None if full else 2 * _CHANGES_SHOWN)}")
    if not full and (len(result.shares) > _PAIRS_SHOWN or len(result.binding) > _MODELS_SHOWN):
        say()
        say(f"--full or --json lists all {len(result.shares):,} pairs and {len(result.binding):,} models")

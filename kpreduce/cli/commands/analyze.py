"""``kpreduce analyze``: the optimal gain, bias, gaps and pairs of an MDP."""

from fractions import Fraction
from typing import TYPE_CHECKING, Annotated

import typer

from kpreduce.cli.console import Exit, complain, finish, note, outward, say, say_json, say_table
from kpreduce.cli.model_input import ModelOptions, Source
from kpreduce.cli.options import Json, TimeLimit
from kpreduce.cli.time_budget import TimeBudget

if TYPE_CHECKING:
    from flint import fmpq

    from kpreduce.mdp.analysis import Analysis

app = typer.Typer()

_ROWS_SHOWN = 60
_LONGEST_HEADLINE = 60


@app.command("analyze")
def analyze(
    source: Source,
    diameter: Annotated[bool, typer.Option("--diameter", help="Find the diameter too.")] = False,
    full: Annotated[bool, typer.Option("--full", help="List every pair, and round no number.")] = False,
    tie_tolerance: Annotated[
        str, typer.Option(metavar="SHARE", help="A gap below this share of the largest reward is a near-tie.")
    ] = "1e-6",
    *,
    reading: ModelOptions,
    time_limit: TimeLimit = None,
    as_json: Json = False,
) -> None:
    """Find an MDP's optimal gain, bias, Bellman gaps and optimal pairs, exactly.

    \b
    Example:
      kpreduce analyze example:riverswim --diameter
      kpreduce analyze model.npz --axes state,action,next --json
    """
    from kpreduce.mdp import analysis

    budget = TimeBudget(time_limit)
    with budget.enforced():
        model = reading.load(source, means_only=True)
    try:
        result = analysis.analyze(
            model, diameter=diameter, tie_tolerance=tie_tolerance, time_limit=budget.left()
        )
    except analysis.AnalysisStopped as stop:
        bounds = outward(stop.lower, stop.upper)
        if as_json:
            say_json({"instance": source, "gain": None, **bounds, "stopped": stop.reason})
        else:
            say(f"gain      from {bounds['lower']} to {bounds['upper']}")
        complain(f"stopped: {stop.reason}")
        finish(Exit.LIMIT)
    if as_json:
        say_json({"instance": source, **result.record()})
    else:
        _say_summary(result, diameter, full)
        say()
        _say_pairs(result, full)
    for line in result.notes:
        note(line)
    if diameter and result.communicating and result.diameter is None:
        note("stopped before the diameter was found")
        finish(Exit.LIMIT)


def _say_summary(result: "Analysis", diameter: bool, full: bool) -> None:
    mdp, optimum = result.mdp, result.optimum
    say(f"gain      {'differs by state' if result.gain is None else _headline(result.gain, full)}")
    if diameter:
        missing = "unknown" if result.communicating else "infinite"
        say(f"diameter  {missing if result.diameter is None else _headline(result.diameter, full)}")
    say(f"states    {len(mdp.states):,}; {max(optimum.minor_state) + 1:,} in the minor")
    optimal = len(optimum.optimal_pairs)
    without_gap = sum(gap == 0 for gap in optimum.scaled_gaps)
    say(
        f"pairs     {optimal:,} optimal, {without_gap - optimal:,} only weakly optimal, "
        f"{len(mdp.rows) - without_gap:,} suboptimal"
    )


def _headline(value: Fraction, full: bool) -> str:
    """The exact number and its rounding, unless they are the same or the exact one is too long."""
    from kpreduce.exact.numbers import exact_text
    from kpreduce.mdp.labels import brief_number

    exact, rounded = exact_text(value), brief_number(value, width=1, digits=7)
    if rounded == exact:
        return exact
    return f"{exact} ({rounded})" if full or len(exact) < _LONGEST_HEADLINE else rounded


def _say_pairs(result: "Analysis", full: bool) -> None:
    from kpreduce.mdp.labels import brief_number

    def number(value: "fmpq | None") -> str:
        if value is None:
            return "infinite"
        return str(value) if full else brief_number(value, width=15, digits=7)

    mdp, optimum = result.mdp, result.optimum
    state_titles = ["state", "gain", "bias"] if result.gain is None else ["state", "bias"]
    pairs = [pair for pairs in mdp.pairs_at for pair in pairs]
    rows = []
    for pair in pairs if full else pairs[:_ROWS_SHOWN]:
        state = mdp.state_of[pair]
        state_cells = [""] * len(state_titles)
        if pair == mdp.pairs_at[state][0]:
            gain = [number(optimum.gains[state])] if result.gain is None else []
            state_cells = [mdp.states[state], *gain, number(optimum.bias_at(state))]
        gap = optimum.gap_at(pair)
        kind = "optimal" if pair in optimum.optimal_pairs else "weakly optimal" if gap == 0 else "suboptimal"
        mark = "*" if optimum.policy[state] == pair else ""
        rows.append([*state_cells, mdp.actions[pair], number(gap), kind, mark])
    say_table([*state_titles, "action", "gap", "pair", "policy"], rows)
    if len(rows) < len(pairs):
        say(f"... and {len(pairs) - len(rows):,} more pairs; --full or --json lists all")

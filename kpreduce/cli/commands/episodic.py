"""The hard episodic class and its minimax bounds."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from kpreduce.cli.console import say, say_json, say_table
from kpreduce.cli.options import Json
from kpreduce.errors import InputError, quoted
from kpreduce.files import STANDARD_STREAM

app = typer.Typer(
    name="episodic", no_args_is_help=True, short_help="Hard episodic MDPs and their minimax bounds."
)

States = Annotated[int, typer.Option(metavar="S", help="The number of states; 4 gives Figure 1.")]
Actions = Annotated[int, typer.Option(metavar="A", help="The number of actions.")]
Horizon = Annotated[int, typer.Option(metavar="H", help="The number of stages in an episode.")]
Wait = Annotated[
    int | None,
    typer.Option(metavar="STAGES", help="The most stages spent in the waiting state.  [default: H // 3]"),
]
StageIndependent = Annotated[
    bool, typer.Option("--stage-independent", help="The class of Appendix C, which has no waiting state.")
]


@app.callback()
def episodic() -> None:
    """The hard episodic MDPs of Domingues et al., and their minimax lower bounds.

    \b
    Example:
      kpreduce episodic generate --states 10 --actions 2 --horizon 12 --epsilon 0.1 --seed 1
    """


@app.command("generate")
def generate(
    states: States,
    actions: Actions,
    horizon: Horizon,
    wait: Wait = None,
    epsilon: Annotated[
        str | None, typer.Option(metavar="E", help="The bump in the leaf's probability, from 0 to 1/2.")
    ] = None,
    episodes: Annotated[
        int | None,
        typer.Option(metavar="T", help="Set the bump to the worst case for regret over T episodes."),
    ] = None,
    accuracy: Annotated[
        str | None,
        typer.Option(
            metavar="E", help="Set the bump to the worst case for finding a policy this close to best."
        ),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Draw the arm from this.  [default: 0]")
    ] = None,
    arm: Annotated[
        str | None,
        typer.Option(metavar="N|STAGE,STATE,ACTION", help="Choose the arm. All of these count from 0."),
    ] = None,
    reference: Annotated[bool, typer.Option("--reference", help="The reference MDP, with no bump.")] = False,
    stage_independent: StageIndependent = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write dense arrays as .npz; - is standard output.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Build one hard MDP, and print its exact optimal value.

    \b
    Example:
      kpreduce episodic generate --states 10 --actions 2 --horizon 12 --epsilon 0.1 --seed 1 -o hard.npz
    """
    from kpreduce import episodic

    piped = str(output) == STANDARD_STREAM
    if piped and as_json:
        raise InputError("--json and -o - cannot share standard output")
    model = episodic.hard_mdp(
        states,
        actions,
        horizon,
        epsilon=epsilon,
        episodes=episodes,
        accuracy=accuracy,
        wait=wait,
        stage_independent=stage_independent,
        arm=None if arm is None else _parse_arm(arm),
        seed=seed,
        reference=reference,
    )
    if output is not None:
        episodic.save_arrays(model, output)
    summary = model.summary()
    if as_json:
        say_json(summary)
    elif not piped:
        summary["arm"] = "stage {}, state {}, action {}".format(*model.arm) if model.arm else "none"
        for key in "optimal_value", "epsilon", "arm", "arms", "wait", "depth", "leaves", "spare_states":
            if summary[key] is not None:
                say(f"{key.replace('_', ' '):<15}{summary[key]}")


@app.command("bounds")
def bounds(
    states: States,
    actions: Actions,
    horizon: Horizon,
    episodes: Annotated[
        int | None, typer.Option(metavar="T", help="Bound the regret over T episodes.")
    ] = None,
    accuracy: Annotated[
        str | None, typer.Option(metavar="E", help="Bound the cost of a policy this close to the best.")
    ] = None,
    delta: Annotated[
        str | None, typer.Option(metavar="D", help="The probability with which the accuracy may be missed.")
    ] = None,
    wait: Wait = None,
    stage_independent: StageIndependent = False,
    as_json: Json = False,
) -> None:
    """Print the minimax lower bounds, rounded down, or the conditions that fail.

    \b
    Example:
      kpreduce episodic bounds --states 24 --actions 4 --horizon 12 --episodes 100000
      kpreduce episodic bounds --states 24 --actions 4 --horizon 12 --accuracy 0.1 --delta 0.05
    """
    from kpreduce.episodic import minimax_bounds

    found = minimax_bounds(
        states,
        actions,
        horizon,
        episodes=episodes,
        accuracy=accuracy,
        delta=delta,
        wait=wait,
        stage_independent=stage_independent,
    )
    if as_json:
        say_json({"bounds": [asdict(bound) for bound in found.values()]})
        return
    say_table(
        ["result", "on", "lower bound"],
        [
            (name, bound.quantity, "none: needs " + "; ".join(bound.failed) if bound.failed else bound.lower)
            for name, bound in found.items()
        ],
    )


def _parse_arm(text: str) -> int | tuple[int, int, int]:
    try:
        if "," not in text:
            return int(text)
        stage, state, action = map(int, text.split(","))
    except ValueError:
        raise InputError(f"--arm takes a number, or STAGE,STATE,ACTION, not {quoted(text)}") from None
    return stage, state, action

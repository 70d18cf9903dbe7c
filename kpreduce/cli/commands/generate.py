"""The ``generate`` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from kpreduce.cli.console import say, say_json
from kpreduce.cli.options import Json, Output, TimeLimit
from kpreduce.cli.time_budget import TimeBudget
from kpreduce.errors import InputError
from kpreduce.problems.kinds import Question

app = typer.Typer()

_JOOKEN_OPTIONS = ("capacity", "groups", "small_share", "epsilon", "noise")
_PROBLEM_OPTIONS = ("problem", "answer", "certificate")


def _option(metavar: str, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, show_default=False)


@app.command("generate")
def command(
    kind: Annotated[str, typer.Argument(metavar="CLASS|NAME", help="A class, or a published name.")],
    output: Output,
    items: Annotated[int | None, _option("N", "Knapsacks: the number of items.")] = None,
    data_range: Annotated[
        int | None, _option("R", "Knapsacks: the numbers' range (1000).", "--range")
    ] = None,
    seed: Annotated[int | None, _option("S", "From 0 up (1). Pisinger published 1 to 100.")] = None,
    capacity: Annotated[int | None, _option("C", "jooken: the capacity (1000 times the range).")] = None,
    groups: Annotated[int | None, _option("G", "jooken: the number of groups (10).")] = None,
    small_share: Annotated[str | None, _option("F", "jooken: the share of small items (0.1).")] = None,
    epsilon: Annotated[str | None, _option("E", "jooken: added to each group's share (0.0001).")] = None,
    noise: Annotated[int | None, _option("S", "jooken: the largest noise (100).")] = None,
    states: Annotated[int | None, _option("N", "Families: the number of states.")] = None,
    actions: Annotated[int | None, _option("A", "Families: actions per state (2; a grid has 4).")] = None,
    alternatives: Annotated[int | None, _option("K", "Families: alternatives (two per state).")] = None,
    constraints: Annotated[int | None, _option("K", "Families: side constraints.")] = None,
    share: Annotated[
        str | None, _option("F", "layered: the share of the states that the least witness changes (0.5).")
    ] = None,
    lift: Annotated[
        str | None,
        _option(
            "F", "Families: how far β is from the reference gain to the best (0.25; less past 100 states)."
        ),
    ] = None,
    digits: Annotated[int | None, _option("D", "Families: significant digits of the threshold (6).")] = None,
    problem: Annotated[
        Question | None,
        typer.Option(help="The question (confusing-model). With it, a knapsack becomes its ring."),
    ] = None,
    answer: Annotated[str | None, _option("yes|no", "Problems: the side of the truth (yes).")] = None,
    certificate: Annotated[
        Path | None, _option("FILE", "Problems: also write a checked certificate.")
    ] = None,
    time_limit: TimeLimit = None,
    as_json: Json = False,
) -> None:
    """Write a knapsack, or a problem with a known answer. A seed gives the same bytes on any machine.

    \b
    Pisinger's knapsack classes, by name or number:
      1 uncorrelated                  11 spanner-uncorrelated
      2 weakly-correlated             12 spanner-weakly-correlated
      3 strongly-correlated           13 spanner-strongly-correlated
      4 inverse-strongly-correlated   14 multiple-strongly-correlated
      5 almost-strongly-correlated    15 profit-ceiling
      6 subset-sum                    16 circle
      9 similar-weights
    Jooken's knapsack class: jooken
    Knapsacks solved by construction: todd, avis, jeroslow, planted-subset-sum
    Families with no ring: random-sparse, grid, shortcuts, side-constraints
    Families solved by construction: layered

    \b
    Example:
      kpreduce generate knapPI_3_200_1000_7 -o published.txt
      kpreduce generate circle --items 50 --seed 0 -o circle.txt
      kpreduce generate grid --states 9 --problem regret --answer no --seed 0 -o grid.json
      kpreduce generate todd --items 40 --problem confusing-model --answer no -o todd.json
    """
    from kpreduce.files import STANDARD_STREAM
    from kpreduce.generators.classes import CLASS_OPTIONS, RINGLESS_CLASSES, known_class

    given = _given(items=items, data_range=data_range, capacity=capacity, groups=groups)
    given |= _given(small_share=small_share, epsilon=epsilon, noise=noise)
    given |= _given(states=states, actions=actions, alternatives=alternatives, constraints=constraints)
    given |= _given(share=share, lift=lift, digits=digits)
    given |= _given(problem=problem, answer=answer, certificate=certificate, seed=seed)
    if kind.lower().startswith("knappi"):
        _refuse_others(kind, given, ())
        record, summary = _write_knapsack(kind, given, output)
    else:
        kind = known_class(kind)
        size = "states" if kind in RINGLESS_CLASSES else "items"
        if size not in given:
            raise InputError(f"{kind} needs {_flag(size)}")
        own = (size, "seed", *CLASS_OPTIONS[kind])
        if size == "states" or problem:
            _refuse_others(kind, given, (*own, *_PROBLEM_OPTIONS))
            record, summary = _write_problem(kind, size, given, output, time_limit)
        else:
            _refuse_others(kind, given, (*own, *_JOOKEN_OPTIONS))
            record, summary = _write_knapsack(kind, given, output)
    if STANDARD_STREAM in (str(output), str(certificate)):
        return
    if as_json:
        say_json(record | {"output": str(output)})
    else:
        say(f"{output}: {summary}")


def _write_knapsack(kind: str, given: dict[str, Any], output: Path) -> tuple[dict[str, Any], str]:
    """With no options, ``kind`` is a published name."""
    from kpreduce.knapsack.generate import generate_knapsack, published_knapsack
    from kpreduce.knapsack.write import write_knapsack
    from kpreduce.version import __version__

    knapsack = generate_knapsack(kind, **given) if given else published_knapsack(kind)
    flags = [f"{_flag(key)} {value}" for key, value in given.items()]
    write_knapsack(knapsack, output, [" ".join([f"kpreduce {__version__}: generate", kind, *flags])])
    items = len(knapsack.values)
    return {"instance": knapsack.name, "items": items}, f"{knapsack.name}, with {items} items"


def _write_problem(
    kind: str, size: str, given: dict[str, Any], output: Path, time_limit: float | None
) -> tuple[dict[str, Any], str]:
    from kpreduce.generators.problems import generate_instance
    from kpreduce.problems.certificates import write_certificate
    from kpreduce.problems.writer import write_model

    count = given.pop(size)
    certificate_path = given.pop("certificate", None)
    if certificate_path is not None and certificate_path.resolve() == output.resolve():
        raise InputError(f"{output}: the problem and its certificate need a file each")
    budget = TimeBudget(time_limit)
    with budget.enforced("generating"):
        made = generate_instance(kind, count, **given, time_limit=budget.left())
        proof = made.certify(time_limit=budget.left())[0] if certificate_path else None
    if proof is not None:
        write_certificate(proof, certificate_path)
    write_model(made.problem, output)
    question = made.problem.question
    record = {"instance": kind, "problem": question, "answer": made.answer, size: count}
    return record, f"{question} on {count} {size}; the answer is {made.answer}"


def _given(**options: Any) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value is not None}


def _flag(key: str) -> str:
    return "--" + key.removeprefix("data_").replace("_", "-")


def _refuse_others(kind: str, given: dict[str, Any], allowed: tuple[str, ...]) -> None:
    for key in given:
        if key not in allowed:
            hint = " without --problem" if allowed and key in _PROBLEM_OPTIONS else ""
            hint = " with --problem" if kind == "jooken" and key in _JOOKEN_OPTIONS else hint
            raise InputError(f"{kind} takes no {_flag(key)}{hint}")

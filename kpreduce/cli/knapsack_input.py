"""Options of the commands that read knapsack files."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from kpreduce.knapsack.layout import ReadOptions

Instance = Annotated[
    str | None,
    typer.Option(metavar="K|NAME", help="One instance of a file that holds many, as FILE#K does."),
]
Capacity = Annotated[
    str | None, typer.Option(metavar="NUMBER", help="The capacity, for a table of items that has none.")
]
WeightFirst = Annotated[bool, typer.Option("--weight-first", help="Unnamed columns hold weight, then value.")]


def read_options(instance: str | None, capacity: str | None, weight_first: bool) -> "ReadOptions":
    from kpreduce.knapsack.layout import ReadOptions

    return ReadOptions(instance, capacity, weight_first)

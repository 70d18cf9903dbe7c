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
    str | None, typer.Option(metavar="NUMBER", help="The capacity, for a table without one.")
]
WeightFirst = Annotated[bool, typer.Option("--weight-first", help="Unnamed columns hold weight, then value.")]
DecimalMark = Annotated[
    str | None, typer.Option(metavar="point|comma", help="The decimal mark, where 1,234 could be either.")
]


def read_options(
    instance: str | None, capacity: str | None, weight_first: bool, decimal_mark: str | None = None
) -> "ReadOptions":
    from kpreduce.knapsack.layout import ReadOptions

    return ReadOptions(instance, capacity, weight_first, decimal_mark)

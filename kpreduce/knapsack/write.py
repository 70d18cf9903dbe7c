"""Knapsacks out, in the plain layout: ``n capacity``, then ``value weight`` for each item."""

from collections.abc import Iterable

from flint import fmpz

from kpreduce.files import PathLike, write_text
from kpreduce.knapsack.model import Knapsack


def knapsack_text(knapsack: Knapsack, comments: Iterable[str] = ()) -> str:
    """The file's text, in whole numbers.

    Comments go last, so that a script which splits on white space finds the 2 + 2n numbers first.
    """
    rows = [(len(knapsack.values), knapsack.capacity), *zip(knapsack.values, knapsack.weights, strict=True)]
    lines = [f"{fmpz(first)!s} {fmpz(second)!s}" for first, second in rows]
    remarks = [comments] if isinstance(comments, str) else list(comments)
    for kind, scale in ("values", knapsack.value_scale), ("weights and capacity", knapsack.weight_scale):
        if scale != 1:
            remarks.append(f"{kind} were multiplied by {fmpz(scale)!s}")
    lines += [f"# {line}".rstrip() for remark in remarks for line in remark.splitlines()]
    return "\n".join(lines) + "\n"


def write_knapsack(knapsack: Knapsack, path: PathLike, comments: Iterable[str] = ()) -> None:
    write_text(path, knapsack_text(knapsack, comments))

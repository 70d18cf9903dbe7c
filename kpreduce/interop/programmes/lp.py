"""The CPLEX LP format."""

from collections.abc import Iterable, Iterator
from itertools import islice

from kpreduce.interop.programmes.model import Programme

# The strictest readers stop at 255 characters a line.
_PIECES_PER_LINE = 6


def lp_lines(programme: Programme) -> Iterator[str]:
    variables = programme.variables
    yield from programme.comments("\\")
    yield "Minimize"
    # Naming every variable here declares those that no row has, and fixes the order of the columns.
    yield from _wrapped(["obj:", *(f"+ 0 {variable.name}" for variable in variables)])
    yield "Subject To"
    for row in programme.rows:
        terms = (f"{'-' if c < 0 else '+'} {abs(c)} {variables[j].name}" for j, c in row.terms.items())
        yield from _wrapped([f"{row.name}:", *terms, f"{row.sense} {row.limit}"])
    if spans := {v.name: v.span for v in variables if v.span and not v.binary}:
        yield "Bounds"
        for name, (least, most) in spans.items():
            yield f" {least} <= {name} <= {most}"
        yield "Generals"
        yield from _wrapped(spans)
    if binaries := [variable.name for variable in variables if variable.binary]:
        yield "Binaries"
        yield from _wrapped(binaries)
    yield "End"


def _wrapped(pieces: Iterable[str]) -> Iterator[str]:
    remaining = iter(pieces)
    while line := " ".join(islice(remaining, _PIECES_PER_LINE)):
        yield f" {line}"

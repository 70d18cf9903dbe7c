"""The free MPS format."""

from collections.abc import Iterator
from itertools import groupby

from kpreduce.interop.programmes.model import Programme

_ROW_TYPES = {"<=": "L", ">=": "G", "=": "E"}


def mps_lines(programme: Programme) -> Iterator[str]:
    variables, rows = programme.variables, programme.rows
    yield from programme.comments("*")
    # Without the word FREE, COIN-OR's reader cuts fields at fixed columns.
    yield "NAME kpreduce FREE"
    yield "ROWS"
    yield " N obj"
    entries: list[list[str]] = [[] for _ in variables]
    for row in rows:
        yield f" {_ROW_TYPES[row.sense]} {row.name}"
        for position, coefficient in row.terms.items():
            entries[position].append(f"{row.name} {coefficient}")
    yield "COLUMNS"
    for whole, columns in groupby(zip(variables, entries, strict=True), lambda column: bool(column[0].span)):
        if whole:
            yield " MARKER 'MARKER' 'INTORG'"
        for variable, column in columns:
            for entry in column or ["obj 0"]:
                yield f" {variable.name} {entry}"
        if whole:
            yield " MARKER 'MARKER' 'INTEND'"
    yield "RHS"
    for row in rows:
        if row.limit:
            yield f" RHS {row.name} {row.limit}"
    yield "BOUNDS"
    for variable in variables:
        if variable.span:
            least, most = variable.span
            if least:
                yield f" LO BOUND {variable.name} {least}"
            yield f" UP BOUND {variable.name} {most}"
    yield "ENDATA"

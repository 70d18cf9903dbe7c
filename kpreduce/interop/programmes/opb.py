"""The OPB format of the pseudo-Boolean competitions: a row a line, only >= and =, integers of any size."""

from collections.abc import Iterator

from flint import fmpz

from kpreduce.interop.programmes.model import Programme


def opb_lines(programme: Programme) -> Iterator[str]:
    variables, rows = programme.variables, programme.rows
    # Recent competitions add further counts to this line, but older readers such as clasp's reject them.
    yield f"* #variable= {len(variables)} #constraint= {len(rows)}"
    yield from programme.comments("*")
    for row in rows:
        sign, sense = (-1, ">=") if row.sense == "<=" else (1, row.sense)
        # `str` refuses long integers, but an fmpz prints at any length.
        terms = (
            f"{'+' if sign * coefficient > 0 else '-'}{fmpz(abs(coefficient))} {variables[position].name}"
            for position, coefficient in row.terms.items()
        )
        yield f"* {row.name}"
        yield f"{' '.join(terms)} {sense} {fmpz(sign * row.limit)} ;"

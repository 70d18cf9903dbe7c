"""What LP and MPS readers can hold: they store doubles, and reject or misread very large ones."""

from dataclasses import replace

from kpreduce.interop.programmes.model import NotExportable, Programme, Row, Variable, largest

LARGEST_WHOLE = 2**53
# HiGHS rejects a coefficient from here up. Every reader's infinity is further still.
_LARGEST_READ = 10**15
_HALVINGS = 4
_OFFSET = 10**14


def for_doubles(programme: Programme) -> Programme:
    """The same programme, exactly, with every number a double and every coefficient below 10^15."""
    fitted = replace(programme, variables=list(programme.variables), rows=[])
    for row in programme.rows:
        if largest(row.terms.values()) > LARGEST_WHOLE:
            raise NotExportable(
                f"the row {row.name} has a coefficient past 2^53, which LP and MPS readers would round"
            )
        fitted.rows.append(_readable(row, fitted))
    return fitted


def _readable(row: Row, programme: Programme) -> Row:
    if abs(row.limit) >= _LARGEST_READ:
        # Only rows over binaries have large limits, and these decide nothing beyond the terms' reach.
        reach = sum(map(abs, row.terms.values())) + 1
        row = row._replace(limit=max(-reach, min(reach, row.limit)))
    if largest(row.terms.values()) >= _LARGEST_READ:
        row = row._replace(halvings=_HALVINGS)
    if abs(row.limit) > LARGEST_WHOLE:
        count, rest = divmod(abs(row.limit), _OFFSET)
        sign = 1 if row.limit > 0 else -1
        meaning = f"is a constant that carries the part of the limit of {row.name} that a double cannot"
        carrier = programme.add(Variable(f"{row.name}_rest", meaning, binary=False, fixed=count))
        return row._replace(terms={**row.terms, carrier: -sign * _OFFSET}, limit=sign * rest)
    return row


def decimal(number: int, halvings: int) -> str:
    """``number``/2^``halvings``, with all its digits."""
    if not halvings:
        return str(number)
    whole, part = divmod(abs(number) * 5**halvings, 10**halvings)
    return f"{'-' if number < 0 else ''}{whole}.{part:0{halvings}}"

"""The layouts that open with the number of items. A ``/`` is a line break.

plain: ``n c / v w / ...``, perhaps with a last line of zeros and ones
kplib: ``n / c / v w / ...``
Jooken's: ``n / id v w / ... / c``
"""

from collections.abc import Iterator
from itertools import chain, islice

from kpreduce.knapsack.formats.draft import (
    NOT_SUPPORTED,
    Draft,
    check_numbering,
    column_of,
    item_count,
    marked_items,
    small_whole,
    unnamed_columns,
)
from kpreduce.knapsack.formats.rows import Row, looks_numeric
from kpreduce.knapsack.layout import ReadOptions


def read_counted(first: Row, rows: Iterator[Row], options: ReadOptions) -> Draft:
    """Read a file whose ``first`` row is the count, or the count and the capacity."""
    count = item_count(first, first.cells[0], _or_an_item(first))
    capacity = first
    if len(first.cells) == 1:
        capacity = next(rows, first)
        if capacity is first:
            raise first.error("the file ends after the number of items")
        if len(capacity.cells) == 3:
            return _read_numbered(first, count, chain([capacity], rows), options)
        if len(capacity.cells) != 1:
            raise capacity.error(f"expected the capacity, or 'id value weight', found {capacity.shown()}")
    items = take_items(first, count, rows, "value weight")
    solution = None
    if last := next(rows, None):
        solution = marked_items(last.cells)
        if solution is not None and len(last.cells) not in (2, count):
            raise last.error(f"the solution has {len(last.cells)} entries for {count} items")
        if solution is None or len(last.cells) != count:
            rows = chain([last], rows)
    _expect_end(first, count, rows)
    return Draft(
        *unnamed_columns(items, 0, options), column_of("capacity", [capacity], -1), solution=solution
    )


def _read_numbered(first: Row, count: int, rows: Iterator[Row], options: ReadOptions) -> Draft:
    items = take_items(first, count, rows, "id value weight")
    check_numbering(items)
    capacity = next(rows, None)
    if capacity is None:
        raise items[-1].error("the file ends here, without its last line, the capacity")
    if len(capacity.cells) != 1:
        raise capacity.error(f"expected the capacity after {count} items, found {capacity.shown()}")
    _expect_end(first, count, rows)
    return Draft(*unnamed_columns(items, 1, options), column_of("capacity", [capacity], 0))


def take_items(announcer: Row, count: int, rows: Iterator[Row], shape: str) -> list[Row]:
    """The next ``count`` rows, each with a cell for each word of ``shape``."""
    width = len(shape.split())
    items: list[Row] = []
    for row in islice(rows, count):
        if len(row.cells) != width:
            wide = len(row.cells) > width and all(map(looks_numeric, row.cells[:30]))
            raise row.error(
                f"expected '{shape}' for item {len(items) + 1} of {count}, found {row.shown()}"
                + (f"; {NOT_SUPPORTED}" if wide and not items else "")
            )
        items.append(row)
    if len(items) < count:
        raise (items[-1] if items else announcer).error(
            f"the list ends after {len(items)} of the {count} items that line {announcer.line} announces"
            + _or_an_item(announcer)
        )
    return items


def _expect_end(first: Row, count: int, rows: Iterator[Row]) -> None:
    if extra := next(rows, None):
        raise extra.error(
            f"{extra.shown()} follows the {count} items that line {first.line} announces{_or_an_item(first)}"
        )


def _or_an_item(first: Row) -> str:
    could_be = len(first.cells) == 2 and looks_numeric(first.cells[0])
    return f" (if line {first.line} is itself an item, give --capacity)" if could_be else ""


def is_or_library(rows: Iterator[Row]) -> bool:
    """Whether this opens as OR-Library's multidimensional files do, and holds a whole first problem.

    They are ``[problems /] n m optimum / n values / m rows of n weights / m capacities``, wrapped anywhere.
    """
    head = next(rows, None)
    if head and len(head.cells) == 1:
        head = next(rows, None)
    if not head or len(head.cells) != 3:
        return False
    items, constraints = (small_whole(cell) or 0 for cell in head.cells[:2])
    if items < 2 or constraints < 1:
        return False
    # Rows of three throughout are a damaged list of 'id value weight' instead.
    missing, widths = items + constraints * items + constraints, set()
    for row in rows:
        missing -= len(row.cells)
        widths.add(len(row.cells))
        if missing <= 0:
            return missing == 0 and (items == 3 or not widths <= {1, 3})
    return False

"""A knapsack as a file spells it: what every layout's reader produces."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction

from kpreduce.errors import InputError, quoted
from kpreduce.exact.numbers import Number, fraction, rational
from kpreduce.knapsack.formats.columns import Column, decimal_mark
from kpreduce.knapsack.formats.rows import Row
from kpreduce.knapsack.layout import COMMA, POINT, ReadOptions
from kpreduce.knapsack.model import Knapsack
from kpreduce.limits import MAX_ITEMS

NOT_SUPPORTED = "kpreduce reads 0-1 knapsacks with one weight per item, not multidimensional ones"


@dataclass(frozen=True)
class Draft:
    """``solution`` holds the items, from 1, that the file calls optimal; ``optimum`` goes before it."""

    values: Column
    weights: Column
    capacity: Column | None
    optimum: Column | None = None
    solution: list[int] | None = None
    item_names: list[str] | None = None
    point_is_usual: bool = True

    def knapsack(self, name: str, options: ReadOptions) -> Knapsack:
        columns = [column for column in (self.values, self.weights, self.capacity, self.optimum) if column]
        mark = decimal_mark(columns, options.decimal_mark, point_is_usual=self.point_is_usual)
        own = self.capacity.numbers(mark)[0] if self.capacity else None
        capacity = own if options.capacity is None else _asked_capacity(options, mark)
        if capacity is None:
            raise InputError("the file lists items but no capacity; give one with --capacity")
        knapsack = Knapsack.of(
            self.values.numbers(mark),
            self.weights.numbers(mark),
            capacity,
            name=name,
            item_names=self.item_names,
        )
        # What the file calls optimal holds for its own capacity alone.
        if own is None or rational(own) != rational(capacity):
            return knapsack
        stated = self._stated_optimum(knapsack, mark)
        return knapsack if stated is None else replace(knapsack, stated_optimum=stated)

    def _stated_optimum(self, knapsack: Knapsack, mark: str) -> Fraction | None:
        if self.optimum:
            return fraction(rational(self.optimum.numbers(mark)[0]))
        return None if self.solution is None else knapsack.value_of(self.solution)


def _asked_capacity(options: ReadOptions, file_mark: str) -> Number:
    if not isinstance(options.capacity, str):
        return rational(options.capacity)
    column = Column("capacity", [options.capacity.strip()], ())
    # 2.5 is understood beside a file of decimal commas, but 1.000 is not guessed.
    asked = options.decimal_mark
    if asked and column.misfit(asked) is not None:
        asked = POINT if asked == COMMA else COMMA
    return column.numbers(decimal_mark([column], asked, point_is_usual=file_mark == POINT))[0]


def column_of(what: str, rows: list[Row], index: int) -> Column:
    return Column(what, [row.cells[index] for row in rows], [row.line for row in rows])


def unnamed_columns(rows: list[Row], first: int, options: ReadOptions) -> tuple[Column, Column]:
    """Values and weights from two neighbouring columns that have no names."""
    value, weight = (first + 1, first) if options.weight_first else (first, first + 1)
    return column_of("value", rows, value), column_of("weight", rows, weight)


def small_whole(cell: str) -> int | None:
    """A count or an index, which a spreadsheet may have written as 12.0 or 1.2E+01; None for anything else."""
    if len(cell) < 100 and "/" not in cell:
        with suppress(InputError):
            number = rational(cell)
            if number.q == 1 and number >= 0:
                return int(number.p)
    return None


def item_count(row: Row, cell: str, hint: str = "") -> int:
    count = small_whole(cell)
    if count is None or not 1 <= count <= MAX_ITEMS:
        raise row.error(
            f"the number of items must be a whole number from 1 to {MAX_ITEMS:,}, not {quoted(cell)}{hint}"
        )
    return count


def marked_items(marks: Iterable[str]) -> list[int] | None:
    """The items, from 1, that a 0/1 vector takes; None if it is no such vector."""
    vector = list(marks)
    if not set(vector) <= {"0", "1", "0.0", "1.0"}:
        return None
    return [item for item, mark in enumerate(vector, 1) if mark[0] == "1"]


def check_numbering(rows: list[Row]) -> None:
    """Raise unless the first cells count up from 0 or 1: a line may be lost, or they may not be ids."""
    start = 0 if small_whole(rows[0].cells[0]) == 0 else 1
    for expected, row in enumerate(rows, start):
        if row.cells[0] != str(expected) and small_whole(row.cells[0]) != expected:
            raise row.error(f"expected item number {expected}, found {quoted(row.cells[0])}")

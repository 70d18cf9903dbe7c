"""Tables of items as spreadsheets save them, with a header or without."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from kpreduce.errors import quoted
from kpreduce.knapsack.formats.columns import Column
from kpreduce.knapsack.formats.draft import NOT_SUPPORTED, Draft, column_of, unnamed_columns
from kpreduce.knapsack.formats.header import Header, capacity_row, missing_column
from kpreduce.knapsack.formats.rows import SPACES, Row, looks_numeric, packed_rows, read_rows
from kpreduce.knapsack.layout import ReadOptions
from kpreduce.knapsack.model import Knapsack
from kpreduce.limits import MAX_ITEMS

_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|NV|[A-Z/0]+[!?])")
_TOTAL = re.compile(r"(?i)(?:grand |sub-? ?)?(?:totals?|sum|summe|gesamt|totale|totaal|somme|suma) ?:?")


def read_table(lines: Sequence[str], header: Header, name: str, options: ReadOptions) -> Knapsack:
    value, weight = header.value(), header.weight()
    items, capacities = _body(lines, header, value, weight)
    for column in header.capacities():
        capacities += [Row(row.line, [row.cells[column]]) for row in items if row.cells[column]]
    for column in header.quantities():
        if row := next((row for row in items if row.cells[column] not in ("", "1", "1.0")), None):
            raise row.error(
                f"{quoted(header.row.cells[column])} is {quoted(row.cells[column])}, but a 0-1 knapsack has "
                "one of each item; give each copy a row, or rename the column to have it ignored"
            )
    label = header.name()
    if label is None and 0 not in (value, weight) and not looks_numeric(items[0].cells[0] or "0"):
        label = 0
    draft = Draft(column_of("value", items, value), column_of("weight", items, weight), _one(capacities))
    return _finish(draft, items, label, header.separator, name, options)


def read_headerless(lines: Sequence[str], separator: str, name: str, options: ReadOptions) -> Knapsack:
    """Read rows of two numbers, perhaps with a name before or after them."""
    items: list[Row] = []
    capacities = []
    for row in packed_rows(lines, separator, keep_marked=True):
        if row.cells[0][0] == "#" and not _is_marked_item(row, lines[row.line - 1], 2):
            continue
        if capacity := capacity_row(row):
            capacities.append(capacity)
        elif not items:
            _check_first_item(row)
            items.append(row)
        elif len(row.cells) == len(items[0].cells):
            items.append(row)
        else:
            raise row.error(
                f"expected {len(items[0].cells)} cells as on line {items[0].line}, found {row.shown()}"
            )
    if not items:
        raise capacities[0].error("the file has a capacity but no items")
    label = None if len(items[0].cells) == 2 else 2 if looks_numeric(items[0].cells[0]) else 0
    draft = Draft(*unnamed_columns(items, 1 if label == 0 else 0, options), _one(capacities))
    return _finish(draft, items, label, separator, name, options)


def is_headerless_item(row: Row) -> bool:
    shape = [bool(looks_numeric(cell)) for cell in row.cells[:4]]
    return shape in ([True, True], [False, True, True], [True, True, False])


def _check_first_item(row: Row) -> None:
    if is_headerless_item(row):
        return
    numbers = sum(1 for cell in row.cells[:30] if looks_numeric(cell))
    if numbers > 2:
        raise row.error(
            f"{row.shown()} has more numbers than a value and a weight; {NOT_SUPPORTED}. "
            "If the others are ids or notes, put a row of column names above"
        )
    if not numbers and (missing := missing_column(row)):
        raise row.error(f"the header {row.shown()} has no column named {missing}")
    raise row.error(
        f"{row.shown()} is not an item, the number of items, or a header with columns named value and weight; "
        "if it is a title, start it with #"
    )


def _body(lines: Sequence[str], header: Header, value: int, weight: int) -> tuple[list[Row], list[Row]]:
    """The items, each with a cell for each column, and the rows that give a capacity."""
    titles = header.row.cells
    width = len(titles)
    named = max(index for index, title in enumerate(titles) if title) + 1
    needed = width if header.separator == SPACES else max(value, weight) + 1
    items: list[Row] = []
    capacities = []
    for row in read_rows(lines, header.separator, keep_marked=True):
        cells = row.cells
        if capacity := capacity_row(row):
            capacities.append(capacity)
        elif row.line <= header.row.line:
            if len(cells) >= needed and looks_numeric(cells[value]) and looks_numeric(cells[weight]):
                raise row.error(
                    f"{row.shown()} looks like an item, but the header is on line {header.row.line}"
                )
        elif not cells[0].startswith("#") or _is_marked_item(row, lines[row.line - 1], needed):
            if len(cells) != named:
                row = _fitted(row, header, needed, named, len(items[0].cells) if items else len(cells))
            items.append(row)
    if not items:
        raise header.row.error("the table has no items below its header")
    return items, capacities


def _fitted(row: Row, header: Header, needed: int, named: int, usual: int) -> Row:
    """A row that is not as wide as the header, if no cell of it can have slipped into another column."""
    cells, width = row.cells, len(header.row.cells)
    overflows = len(cells) > width and (any(cells[width:]) or len(cells) != usual)
    if len(cells) < needed or overflows or any(map(looks_numeric, cells[named:])):
        hint = "; a name or a number with a comma in it needs quotes"
        raise row.error(
            f"{row.shown()} has {len(cells)} cells, but the header names {named} columns"
            + (hint if header.separator == "," and len(cells) > named else "")
        )
    return Row(row.line, cells + [""] * (width - len(cells)))


def _is_marked_item(row: Row, line: str, needed: int) -> bool:
    """Whether a row whose first cell starts with # is an item rather than a comment."""
    if not line.lstrip().startswith("#") or _SPREADSHEET_ERROR.fullmatch(row.cells[0]):
        return True
    if len(row.cells) >= needed and any(map(looks_numeric, row.cells[1:])):
        raise row.error(
            f"{row.shown()} is ambiguous: if it is a comment, put a space after the #; "
            "if an item, put quotes round its first cell"
        )
    return False


def _one(capacities: list[Row]) -> Column | None:
    for row in capacities:
        if row.cells != capacities[0].cells:
            raise row.error(
                f"{row.shown()} is a second capacity, after {capacities[0].shown()}; {NOT_SUPPORTED}"
            )
    return column_of("capacity", capacities[:1], 0) if capacities else None


def _finish(
    draft: Draft, items: list[Row], label: int | None, separator: str, name: str, options: ReadOptions
) -> Knapsack:
    if len(items) > MAX_ITEMS:
        raise items[MAX_ITEMS].error(f"more than the limit of {MAX_ITEMS:,} items")
    names = None if label is None else [unicodedata.normalize("NFC", row.cells[label]) for row in items]
    # Spreadsheets in the locales that write 1.234 for a thousand and more separate cells by ; or tabs.
    draft = replace(
        draft, item_names=names if names and any(names) else None, point_is_usual=separator in ", "
    )
    return _without_totals(draft.knapsack(name, options), items, label)


def _without_totals(knapsack: Knapsack, items: list[Row], label: int | None) -> Knapsack:
    """Drop a last row that is called a total and is one. Refuse any other row that may be a total."""
    values, weights, names = knapsack.values, knapsack.weights, knapsack.item_names
    adds_up = len(items) > 1 and sum(values) == 2 * values[-1] and sum(weights) == 2 * weights[-1]
    is_total = _TOTAL.fullmatch
    for row in (row for row in items if is_total(row.cells[0]) or (label and is_total(row.cells[label]))):
        if row is items[-1] and adds_up:
            return replace(
                knapsack, values=values[:-1], weights=weights[:-1], item_names=names and names[:-1]
            )
        raise row.error(f"{row.shown()} is ambiguous: delete it if it is a total; rename it if it is an item")
    # Unnamed sums arise by chance in 1, 2, 3, and do no harm if they cannot fit.
    unnamed = not names[-1] if names else len(items) > 3
    if adds_up and unnamed and values[-1] and weights[-1] <= knapsack.capacity:
        raise items[-1].error(
            f"{items[-1].shown()} is ambiguous: it is the sum of the rows above. "
            "Delete it if it is a total; move it up if it is an item"
        )
    return knapsack

"""Finding a table's header, and what each of its columns is."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from kpreduce.errors import InputError, quoted
from kpreduce.knapsack.formats.draft import NOT_SUPPORTED
from kpreduce.knapsack.formats.rows import OPENING_LINES, SPACES, Row, looks_numeric, read_rows

_MAX_COLUMNS = 16_384
_SEPARATORS = ("\t", ";", ",", SPACES)
_UNITS = re.compile(r"[(（][^()（]*[)）]|\[[^\[\]]*\]")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_CAPACITY_CELL = re.compile(r"(?i)(?:knapsack )?capacity\s*+(?:[(\[（][^()]*?[)\]）])?[\s:=]*+(.*)")

_VALUE = {"value", "values", "profit", "profits"}
_WEIGHT = {"weight", "weights"}
_CAPACITY = {"capacity", "limit"}
_DERIVED = {"per", "ratio", "density"}
# These count only where they are the whole title and no column has a word from above.
_OTHER_VALUE = {"v", "p", "val", "benefit", "utility", "worth"}
_OTHER_WEIGHT = {"w", "wt", "mass"}
_SECOND_RESOURCE = {"volume"}
_QUANTITY = {"quantity", "qty", "count", "copies", "pieces"}
_NAMES = ("name", "item", "label", "product", "object", "title", "description", "id")


@dataclass(frozen=True)
class Header:
    """A row of column titles. Columns count from 0."""

    row: Row
    separator: str

    def value(self) -> int:
        found = _value_columns(self.row)
        if len(found) > 1:
            raise self.row.error(f"{self._both(found)} could each be the value; rename one of them")
        return found[0]

    def weight(self) -> int:
        found = _weight_columns(self.row) + _titled(self.row, _SECOND_RESOURCE)
        if len(found) > 1:
            raise self.row.error(
                f"{self._both(found)} are two weights; {NOT_SUPPORTED}. Rename a column to have it ignored"
            )
        return found[0]

    def capacities(self) -> list[int]:
        return _titled(self.row, {"capacity"})

    def quantities(self) -> list[int]:
        return _titled(self.row, _QUANTITY)

    def name(self) -> int | None:
        ranked = [index for word in _NAMES for index in _titled(self.row, {word})]
        containing = _having(self.row, {"name"}, set())
        return next(iter(_titled(self.row, {"name"}) + containing + ranked), None)

    def _both(self, columns: list[int]) -> str:
        return "the columns " + " and ".join(quoted(self.row.cells[index]) for index in columns[:2])


def find_header(lines: Sequence[str]) -> Header | None:
    """The row that names a value and a weight column, below any titles."""
    # Files of bare numbers are spared the search: every title of a weight column has one of these letters.
    if not re.search(r"[wWmM]", "".join(line[:100_000] for line in lines[: 10 * OPENING_LINES])):
        return None
    without_items = None
    for separator in _SEPARATORS:
        found = None
        # Under the wrong separator, quotes may be out of place.
        with suppress(InputError):
            for row in islice(read_rows(lines, separator, keep_marked=True), OPENING_LINES):
                if _is_header(row):
                    found = Header(row, separator)
                elif found and len(list(filter(looks_numeric, row.cells[:_MAX_COLUMNS]))) > 1:
                    return found
        without_items = without_items or found
    return without_items


def commented_header(lines: Sequence[str], first: Row, separator: str) -> Header | None:
    """Column titles in a comment above the ``first`` row, as ``numpy.savetxt`` writes them."""
    for number in reversed(range(max(1, first.line - OPENING_LINES), first.line)):
        cells = re.split(r"\s*[,;]\s*|\s+", _UNITS.sub("", lines[number - 1][:1000]).strip("# \t"))
        if len(cells) == len(first.cells) and _is_header(Row(number, cells)):
            return Header(Row(number, cells), separator)
    return None


def missing_column(row: Row) -> str | None:
    """Which of the two columns a row of titles lacks, if it has the other."""
    has_value, has_weight = bool(_value_columns(row)), bool(_weight_columns(row))
    return None if has_value == has_weight else "weight" if has_value else "value or profit"


def capacity_row(row: Row) -> Row | None:
    """A row such as ``capacity,15`` or ``Capacity (kg): 15``, cut down to its number."""
    if "capacity" not in "".join(row.cells).lower():
        return None
    labels = [match for cell in row.cells if (match := _CAPACITY_CELL.fullmatch(cell))]
    numbers = list(filter(looks_numeric, [*row.cells, *(label[1] for label in labels)]))
    alone = len(labels) == len(numbers) == 1 and labels[0][1] in ("", numbers[0])
    return Row(row.line, numbers) if alone else None


def _is_header(row: Row) -> bool:
    return (
        1 < len(row.cells) <= _MAX_COLUMNS
        and bool(_weight_columns(row))
        and bool(_value_columns(row))
        and not any(map(looks_numeric, row.cells))
    )


def _words(row: Row) -> list[set[str]]:
    """The words of each title, without digits and units: ``Weight_2 (kg)`` is weight."""
    titles = (_UNITS.sub("", cell[:200]).replace("/", " per ") for cell in row.cells[:_MAX_COLUMNS])
    return [set(re.findall(r"[^\W\d_]+", _CAMEL_HUMP.sub(" ", title).casefold())) for title in titles]


def _titled(row: Row, titles: set[str]) -> list[int]:
    return [index for index, words in enumerate(_words(row)) if len(words) == 1 and words <= titles]


def _having(row: Row, wanted: set[str], unwanted: set[str]) -> list[int]:
    return [index for index, words in enumerate(_words(row)) if words & wanted and not words & unwanted]


def _value_columns(row: Row) -> list[int]:
    return _having(row, _VALUE, _WEIGHT | _DERIVED) or _titled(row, _OTHER_VALUE)


def _weight_columns(row: Row) -> list[int]:
    return _having(row, _WEIGHT, _VALUE | _CAPACITY | {"ratio"}) or _titled(row, _OTHER_WEIGHT)

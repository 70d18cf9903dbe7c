"""What a user can say about a knapsack file that the file does not say itself."""

from dataclasses import dataclass

from kpreduce.errors import InputError, quoted
from kpreduce.exact.numbers import Number

POINT = "point"
COMMA = "comma"


@dataclass(frozen=True)
class ReadOptions:
    """How to read a knapsack file.

    ``instance`` picks one instance by its place, from 1, or by its name. ``capacity`` supplies the capacity
    or replaces the file's. ``weight_first`` swaps columns that have no names. ``decimal_mark``, "point" or
    "comma", settles a number such as 1,234.
    """

    instance: int | str | None = None
    capacity: Number | None = None
    weight_first: bool = False
    decimal_mark: str | None = None

    def __post_init__(self) -> None:
        if self.decimal_mark not in (None, POINT, COMMA):
            raise InputError(f"the decimal mark is {POINT} or {COMMA}, not {quoted(self.decimal_mark)}")

"""Reading knapsack files of any layout."""

from kpreduce.errors import InputError, located
from kpreduce.files import PathLike, read_text
from kpreduce.knapsack.layout import ReadOptions
from kpreduce.knapsack.model import Knapsack

__all__ = ["ReadOptions", "read_knapsack", "read_knapsacks"]

_DEFAULTS = ReadOptions()


def read_knapsacks(path: PathLike, layout: ReadOptions = _DEFAULTS) -> list[Knapsack]:
    """Every knapsack in a file."""
    text = read_text(path)
    rows = [row for line in text.splitlines() if (row := line.partition("#")[0].split())]
    words = [word for row in rows for word in row]
    with located(path):
        if len(rows) < 2 or not words[0].isdecimal():
            raise InputError("not a knapsack file")
        count = int(words[0])
        if len(rows[0]) == 1 and len(rows[1]) == 3 and len(words) == 2 + 3 * count:
            return [Knapsack.of(words[2:-1:3], words[3:-1:3], words[-1], name=str(path))]
        if len(words) not in (2 + 2 * count, 2 + 3 * count):
            raise InputError(f"the file does not hold {count} items")
        items = words[2 : 2 + 2 * count]
        return [Knapsack.of(items[::2], items[1::2], words[1], name=str(path))]


def read_knapsack(path: PathLike, layout: ReadOptions = _DEFAULTS) -> Knapsack:
    """The one knapsack in a file."""
    return read_knapsacks(path, layout)[0]

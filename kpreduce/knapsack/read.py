"""Reading knapsack files. The layout is recognised by content, except Burkardt's, which goes by file name."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from kpreduce.errors import InputError, located, quoted
from kpreduce.files import PathLike, read_text
from kpreduce.knapsack.formats import burkardt
from kpreduce.knapsack.formats.counted import is_or_library, read_counted
from kpreduce.knapsack.formats.draft import NOT_SUPPORTED, small_whole
from kpreduce.knapsack.formats.header import capacity_row, commented_header, find_header
from kpreduce.knapsack.formats.pisinger import is_pisinger, read_blocks
from kpreduce.knapsack.formats.rows import Row, guess_separator, is_json, opening, packed_rows, split_lines
from kpreduce.knapsack.formats.table import read_headerless, read_table
from kpreduce.knapsack.layout import ReadOptions
from kpreduce.knapsack.model import Knapsack
from kpreduce.limits import paused_collector

__all__ = ["ReadOptions", "read_knapsack", "read_knapsacks", "source_files"]

_AS_WRITTEN = ReadOptions()
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


def read_knapsacks(path: PathLike, layout: ReadOptions = _AS_WRITTEN) -> list[Knapsack]:
    """Every knapsack in a file, or the one that ``file#k`` or ``layout.instance`` picks. ``-`` is stdin."""
    file, choice = _split_choice(path)
    if layout.instance is not None:
        if choice not in (None, str(layout.instance)):
            raise InputError(f"{path}: --instance {layout.instance} picks another instance than #{choice}")
        choice = str(layout.instance)
    if file.lower().endswith(_WORKBOOKS):
        raise InputError(f"{file}: a workbook cannot be read; save the sheet as CSV")
    text = read_text(file)
    with located(file), paused_collector():
        lines = split_lines(text)
        if is_pisinger(lines):
            blocks = read_blocks(lines)
            places = _chosen([block.name for block in blocks], choice)
            return [blocks[place - 1].draft().knapsack(f"{file}#{place}", layout) for place in places]
        knapsack = _read_single(file, lines, layout)
        _chosen([PurePath(file).stem], choice)
        return [knapsack]


def read_knapsack(path: PathLike, layout: ReadOptions = _AS_WRITTEN) -> Knapsack:
    """The one knapsack that a file holds, or that ``file#k`` or ``layout.instance`` picks."""
    knapsacks = read_knapsacks(path, layout)
    if len(knapsacks) > 1:
        raise InputError(
            f"{path}: the file holds {len(knapsacks)} instances; pick one with {path}#K or --instance K"
        )
    return knapsacks[0]


def source_files(path: PathLike) -> list[str]:
    """The files that reading ``path`` may open, so that no output replaces one."""
    file, _ = _split_choice(path)
    return [file, *(burkardt.sibling(file, part) for part in "cpws")]


def _split_choice(path: PathLike) -> tuple[str, str | None]:
    """The file and the instance that ``file#k`` names. A file that has # in its own name goes first."""
    given = os.fspath(path)
    file, _, choice = given.rpartition("#")
    if file and not os.path.lexists(given) and (file == "-" or os.path.exists(file)):
        return file, choice
    return given, None


def _chosen(names: list[str], choice: str | None) -> Sequence[int]:
    places = range(1, len(names) + 1)
    if choice is None:
        return places
    if (place := small_whole(choice)) and place in places:
        return [place]
    named = [place for place in places if names[place - 1] == choice]
    if len(named) > 1:
        raise InputError(f"instances {named[0]} and {named[1]} are both {quoted(choice)}; pick one by number")
    if not named:
        held = (
            "one"
            if len(names) == 1
            else f"1 to {len(names)}, named {quoted(names[0])} to {quoted(names[-1])}"
        )
        raise InputError(f"there is no instance {quoted(choice)}: the file holds {held}")
    return named


def _read_single(file: str, lines: Sequence[str], options: ReadOptions) -> Knapsack:
    if part := burkardt.part_of(file, lines):
        if part != "c":
            whole = burkardt.sibling(file, "c")
            advice = "name that file instead" if os.path.exists(whole) else "that file is missing"
            raise InputError(f"this is one part of the instance {whole}; {advice}")
        return burkardt.read_burkardt(file, lines).knapsack(file, options)
    if is_json(lines):
        raise InputError("line 1: this is JSON, not a knapsack file; problem files go to `kpreduce solve`")
    if header := find_header(lines):
        return read_table(lines, header, file, options)
    separator = guess_separator(lines)
    rows = packed_rows(lines, separator)
    first = next(rows, None)
    if first is None:
        raise InputError("line 1: the file is empty, or holds only comments")
    if is_or_library(packed_rows(lines, separator)):
        raise first.error(f"this is a multidimensional knapsack in OR-Library's layout; {NOT_SUPPORTED}")
    if _opens_with_count(first, lines, separator, options):
        draft = replace(read_counted(first, rows, options), point_is_usual=separator != ";")
        return draft.knapsack(file, options)
    if header := commented_header(lines, first, separator):
        return read_table(lines, header, file, options)
    return read_headerless(lines, separator, file, options)


def _opens_with_count(first: Row, lines: Sequence[str], separator: str, options: ReadOptions) -> bool:
    """Whether the first row is ``n`` or ``n capacity``. Two numbers are an item if a capacity is given."""
    count = small_whole(first.cells[0])
    if count is None or len(first.cells) != 2:
        return count is not None and len(first.cells) == 1
    if options.capacity is None:
        return not any(map(capacity_row, packed_rows(opening(lines[::-1])[:1], separator)))
    try:
        rows = packed_rows(lines, separator)
        draft = read_counted(next(rows), rows, options)
    except InputError:
        return False
    if draft.solution is not None and count != 2:
        return True
    raise first.error(
        f"{first.shown()} is ambiguous: it may be an item, or a header with the number of items and the "
        "capacity. If it is a header, drop --capacity; if an item, put a row of column names above it"
    )

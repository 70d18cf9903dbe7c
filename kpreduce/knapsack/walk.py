"""Finding the knapsack files in folders."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from kpreduce.errors import InputError
from kpreduce.files import PathLike
from kpreduce.knapsack.formats import burkardt
from kpreduce.knapsack.formats.counted import is_or_library
from kpreduce.knapsack.formats.header import find_header, missing_column
from kpreduce.knapsack.formats.pisinger import is_pisinger
from kpreduce.knapsack.formats.rows import (
    OPENING_LINES,
    guess_separator,
    is_json,
    looks_numeric,
    opening,
    packed_rows,
    split_lines,
)
from kpreduce.knapsack.formats.table import is_headerless_item

# Enough for the first problem of any OR-Library file.
_PEEK_BYTES = 2**18
_DOCUMENT = re.compile(r"(?i)(?:readme|licen[cs]e|copying|notice|changelog|citation)(?:\..*)?|.*\.(?:md|rst)")
_OTHER_KINDS = re.compile(
    r"(?i).*\.(?:jsonl?|toml|ya?ml|html?|xml|svg|png|jpe?g|pdf|zip|t?gz|np[yz]|pyc?|ipynb|sh|c|h|cpp|log"
    r"|out|sol|lp|mps|opb|drn|prism|dot|xlsx?|ods)"
)
_INSTANCE_SUFFIXES = ("", ".txt", ".csv", ".tsv", ".kp", ".in", ".dat")


class PassedOver(NamedTuple):
    path: str
    reason: str


@dataclass(frozen=True)
class Found:
    files: tuple[str, ...]
    passed_over: tuple[PassedOver, ...]


def find_instances(paths: Iterable[PathLike]) -> Found:
    """The files named, in the order given, with each folder replaced by its knapsack files, sorted.

    A damaged or unreadable instance is taken, so that reading it reports the fault.
    """
    reasons: dict[str, str | None] = {}
    for given in [paths] if isinstance(paths, str) else paths:
        path = os.fspath(given)
        if os.path.isdir(path):
            for file, reason in _walk(path):
                reasons.setdefault(file, reason)
        else:
            reasons[path] = None
    return Found(
        tuple(path for path, reason in reasons.items() if reason is None),
        tuple(PassedOver(path, reason) for path, reason in reasons.items() if reason is not None),
    )


def _walk(folder: str) -> Iterator[tuple[str, str | None]]:
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        yield folder, None
        return
    for name in names:
        path = os.path.join(folder, name)
        if name.startswith(".") or name == "__MACOSX":
            yield path, "hidden"
        elif not os.path.isdir(path):
            yield path, _reason_to_pass(path, name)
        elif os.path.islink(path):
            yield path, "a link to a folder; name it to have it read"
        else:
            yield from _walk(path)


def _reason_to_pass(path: str, name: str) -> str | None:
    suffix = os.path.splitext(name)[1].lower()
    if _DOCUMENT.fullmatch(name):
        return "documentation"
    if _OTHER_KINDS.fullmatch(name):
        return f"a {suffix} file"
    if os.path.exists(path) and not os.path.isfile(path):
        return "not a regular file"
    try:
        with open(path, "rb") as stream:
            start = stream.read(_PEEK_BYTES).decode("utf-8-sig", "replace")
        if "\0" in start:
            return None if suffix in _INSTANCE_SUFFIXES else "not text"
        return _reason_in_content(path, split_lines(start))
    except (OSError, InputError):
        return None


def _reason_in_content(path: str, lines: Sequence[str]) -> str | None:
    if part := burkardt.part_of(path, lines):
        # Where the _c file is lost, the first part that is left stands for the instance.
        lead = next(lead for lead in "cpws" if os.path.lexists(burkardt.sibling(path, lead)))
        return None if part == lead else f"part of {os.path.basename(burkardt.sibling(path, 'c'))}"
    if is_json(lines):
        return "JSON"
    if not opening(lines) or is_pisinger(lines) or find_header(lines):
        return None
    separator = guess_separator(lines)
    if is_or_library(packed_rows(lines, separator)):
        return "a multidimensional knapsack, not a 0-1 one"
    for row in islice(packed_rows(lines, separator), OPENING_LINES):
        words = len(row.cells)
        if (
            all(map(looks_numeric, row.cells))
            or is_headerless_item(row)
            or (words < 5 and missing_column(row))
        ):
            return None
    return "no value and weight columns, and no rows of items"

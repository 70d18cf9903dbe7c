"""A feasibility programme in whole numbers. Its first variables are the family's alternatives, in order."""

import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from kpreduce.errors import InputError
from kpreduce.problems.family import Family

_COMMENT_WIDTH = 100
# Some readers look for directives, or for the end of a row, inside comments.
_UNSAFE = re.compile(r"[*;$#:=]")


class NotExportable(InputError):
    """The format cannot hold the problem in a way that is proved to keep its answer."""


class Variable(NamedTuple):
    """A whole number within ``span``; with no span, any number from 0 up."""

    name: str
    meaning: str
    span: tuple[int, int] | None

    @property
    def binary(self) -> bool:
        return self.span == (0, 1)


class Row(NamedTuple):
    """The sum of the terms, which are by variable position, is compared with ``limit``."""

    name: str
    terms: Mapping[int, int]
    sense: Literal["<=", ">=", "="]
    limit: int


@dataclass
class Programme:
    variables: list[Variable]
    rows: list[Row] = field(default_factory=list)
    header: list[str] = field(default_factory=list)

    @classmethod
    def over(cls, family: Family) -> "Programme":
        """One binary for each alternative, and no rows yet."""
        programme = cls([])
        for alternative in family.alternatives:
            programme.add_binary(f"takes {literal(alternative.name)}")
        return programme

    def add(self, variable: Variable) -> int:
        self.variables.append(variable)
        return len(self.variables) - 1

    def add_binary(self, meaning: str) -> int:
        # OPB allows no other names, and one scheme lets a solution be read whatever the format was.
        return self.add(Variable(f"x{len(self.variables) + 1}", meaning, (0, 1)))

    def require(self, row: Row) -> None:
        """Add a row. No format has empty rows, so one that holds is left out and one that fails is restated."""
        terms = {position: coefficient for position, coefficient in row.terms.items() if coefficient}
        if terms:
            self.rows.append(row._replace(terms=terms))
        elif not {"<=": row.limit >= 0, ">=": row.limit <= 0, "=": row.limit == 0}[row.sense]:
            self.rows.append(Row(row.name, {self._some_binary(): 1}, ">=", 2))

    def complete(self) -> None:
        """Readers want at least one variable and one row."""
        if not self.rows:
            self.rows.append(Row("always", {self._some_binary(): 1}, ">=", 0))

    def _some_binary(self) -> int:
        binaries = (position for position, variable in enumerate(self.variables) if variable.binary)
        position = next(binaries, None)
        return self.add_binary("stands for nothing") if position is None else position

    def comments(self, mark: str) -> Iterator[str]:
        """The header and each variable's meaning, as short ASCII lines that begin with ``mark``."""
        for paragraph in self.header:
            for line in textwrap.wrap(paragraph, _COMMENT_WIDTH):
                yield f"{mark} {line}"
        for variable in self.variables:
            text = f"{variable.name} {variable.meaning}"
            for start in range(0, len(text), _COMMENT_WIDTH):
                yield f"{mark} {'... ' if start else ''}{text[start : start + _COMMENT_WIDTH]}"


def literal(name: str) -> str:
    """A user's name as a JSON string that no reader takes for anything but part of a comment."""
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(name))


def largest(numbers: Iterable[int]) -> int:
    return max(map(abs, numbers), default=0)

"""Reading the solutions that outside solvers give to exported programmes.

In every export, ``x1`` is the family's first alternative, ``x2`` its second, and so on. Later variables are
auxiliary. Nothing here checks that the alternatives make a witness.
"""

import re
from collections.abc import Iterator

from kpreduce.errors import InputError, quoted
from kpreduce.problems.questions import Problem

# How HiGHS (twice), CBC, SCIP and OPB solvers say that whatever values follow are no solution.
_NO_SOLUTION = re.compile(
    r"^(?:# Primal solution values\s+(?:None|Infeasible)"
    r"|Model status:?\s+(?:Infeasible|Primal infeasible)"
    r"|(?:Infeasible|Integer infeasible|Unbounded|Status unknown|Stopped.*no integer solution.*) - objective"
    r"|no solution available"
    r"|s\s+UNSATISFIABLE)",
    re.MULTILINE,
)
# These solvers leave zeros out, so their heading alone is the reference model.
_SOLUTION = re.compile(
    r"^(?:# Columns|objective value:|(?:Optimal|Stopped).* - objective value|v\b)", re.MULTILINE
)
# After this HiGHS lists the same names again, with other numbers.
_END_OF_VALUES = re.compile(r"^# (?:Rows|Dual solution values|Basis)", re.MULTILINE)
_NAME_THEN_VALUE = re.compile(r"(?:\*\*\s*)?(?:[0-9]+\s+)?x([0-9]+)\s+(\S+)(?:\s+\S+)?")
_HIGHS_TABLE_ROW = re.compile(r"[0-9]+\s+(?:[A-Z]{2}\s+)?\S+\s+\S+\s+(\S+)\s.*\bx([0-9]+)")
_LITERAL = re.compile(r"([-~]?)x([0-9]+)")
# Far wider than any solver's integrality tolerance.
_TOLERANCE = 0.01


def read_solution(problem: Problem, text: str) -> tuple[str, ...] | None:
    """The alternatives that a solution sets to 1; None if the text holds no solution.

    The text is a solution file of HiGHS, CBC or SCIP, an OPB solver's output, or lines such as ``x3 1``.
    """
    text = "\n".join(line.strip() for line in text.removeprefix("\ufeff").splitlines())
    if _NO_SOLUTION.search(text):
        return None
    family = problem.family
    alternatives = len(family.alternatives)
    most = 2 * alternatives + len(family.reference.rows)
    values: dict[int, bool] = {}
    for line, digits, value in _assignments(_END_OF_VALUES.split(text)[0]):
        if len(digits) > len(str(most)) or not 1 <= int(digits) <= most:
            raise InputError(
                f"line {line}: no export of this problem has the variable {quoted('x' + digits)}"
            )
        values[int(digits) - 1] = _is_one(value, line)
    if not values and not _SOLUTION.search(text):
        return None
    return family.names(number for number, taken in values.items() if taken and number < alternatives)


def _assignments(text: str) -> Iterator[tuple[int, str, str]]:
    """The line, the variable's number and its value."""
    for number, line in enumerate(text.split("\n"), 1):
        if line.split(maxsplit=1)[:1] == ["v"]:
            for word in line.split()[1:]:
                if not (match := _LITERAL.fullmatch(word)):
                    raise InputError(f"line {number}: {quoted(word)} is not a literal such as x1 or -x2")
                yield number, match[2], "0" if match[1] else "1"
        elif match := _NAME_THEN_VALUE.fullmatch(line):
            yield number, match[1], match[2]
        elif match := _HIGHS_TABLE_ROW.fullmatch(line):
            yield number, match[2], match[1]


def _is_one(text: str, line: int) -> bool:
    try:
        value = float(text)
    except ValueError:
        raise InputError(f"line {line}: {quoted(text)} is not a number") from None
    if abs(value) < _TOLERANCE or abs(value - 1) < _TOLERANCE:
        return value > _TOLERANCE
    raise InputError(f"line {line}: a binary variable has the value {quoted(text)}")

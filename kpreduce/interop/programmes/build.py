"""From a problem to a programme that is proved to have its answer.

Rows are only ever rounded inwards, so every solution is a witness. Where rounding could shut witnesses out, the
problem is solved exactly: either it has none, or the rows are made finer until they admit one.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from typing import Literal

from flint import fmpq

from kpreduce.errors import LimitReached
from kpreduce.exact.logs import LogSum
from kpreduce.interop.programmes.compact import compact_model
from kpreduce.interop.programmes.doubles import LARGEST_WHOLE, for_doubles
from kpreduce.interop.programmes.formulation import Formulation
from kpreduce.interop.programmes.inward import inward
from kpreduce.interop.programmes.model import NotExportable, Programme, Row
from kpreduce.interop.programmes.search import Refuted, Search, as_search
from kpreduce.interop.programmes.textbook import least_gain_excess, textbook_model
from kpreduce.limits import Deadline
from kpreduce.problems.family import Family
from kpreduce.problems.kinds import Answer, Backend
from kpreduce.problems.questions import Problem
from kpreduce.solvers.goal import Goal, Member
from kpreduce.solvers.hunt import Hunter
from kpreduce.solvers.options import Options
from kpreduce.solvers.rounding import budget_row
from kpreduce.solvers.series import find_laps
from kpreduce.version import __version__

Kind = Literal["compact", "textbook", "settled"]

# Coarse rows come first, because floating-point solvers are more often right about them.
_BITS_IN_A_DOUBLE = (14, 18, 24, 32, 40, 47, 50)
_SPARE_BITS = 64


@dataclass(frozen=True)
class Built:
    programme: Programme
    kind: Kind
    feasible_means: Answer
    equivalent: bool


def build_programme(problem: Problem, deadline: Deadline, *, textbook: bool, pseudo_boolean: bool) -> Built:
    """A programme in binaries and integers of any size if ``pseudo_boolean``, and otherwise one in doubles."""
    if textbook and pseudo_boolean:
        raise NotExportable("the textbook model has continuous variables, which OPB lacks; use lp or mps")
    search = as_search(problem, deadline)
    if isinstance(search, Refuted):
        programme = Programme.over(problem.family)
        programme.require(Row("settled", {}, ">=", 1))
        built = Built(programme, "settled", Answer.YES, equivalent=True)
        remarks = [f"Arithmetic alone answers no, since {search.reason}. So no choice meets the one row."]
    else:
        built = _Builder(problem.family, search, deadline, textbook, pseudo_boolean).build()
        remarks = [
            f"Each solution is {search.sought}.",
            "Each such member is a solution."
            if built.equivalent
            else "Rows are rounded inwards, by a margin that exact solving proved to keep the answer.",
        ]
    other = Answer.NO if built.feasible_means is Answer.YES else Answer.YES
    built.programme.header = [
        f"Written by kpreduce {__version__} for the problem {problem.question} ({built.kind} model).",
        f"Feasible means {built.feasible_means}. Infeasible means {other}.",
        *remarks,
    ]
    return built


class _Builder:
    def __init__(
        self, family: Family, search: Search, deadline: Deadline, textbook: bool, pseudo_boolean: bool
    ) -> None:
        self._search, self._deadline = search, deadline
        self._options = options = Options(family, search.frozen)
        self._laps = find_laps(options, deadline)
        if pseudo_boolean and self._laps is None:
            raise NotExportable(
                "the family's choices do not lie in series, so its model has continuous variables, "
                "which OPB lacks; use lp or mps"
            )
        self._textbook = textbook or self._laps is None
        self._ceiling = None if pseudo_boolean else LARGEST_WHOLE
        costs = options.costs(search.measure)
        self._goal = Goal(options, costs, LogSum(search.alpha, {}), search.beta, deadline)
        # Enough to find the natural unit of a row, however long the problem's numbers are.
        self._height = max(number.height_bits() for number in (search.alpha, search.beta, *search.measure))

    def build(self) -> Built:
        for formulation in map(self._formulate, self._precisions()):
            programme = formulation.programme
            programme.complete()
            if self._ceiling is not None:
                programme = for_doubles(programme)
            if formulation.equivalent or self._keeps_answer(formulation):
                kind: Kind = "textbook" if self._textbook else "compact"
                return Built(programme, kind, self._search.if_found, formulation.equivalent)
        raise NotExportable(
            "the answer hangs on a margin finer than the 53 bits that LP and MPS readers keep"
            + ("" if self._laps is None else "; opb holds integers of any size")
        )

    def _precisions(self) -> Iterator[int]:
        # A witness meets both bounds strictly, so with no ceiling some precision admits it.
        beyond = (_SPARE_BITS << doublings for doublings in count())
        return chain(_BITS_IN_A_DOUBLE, beyond if self._ceiling is None else ())

    def _formulate(self, bits: int) -> Formulation:
        self._deadline.check()
        laps, beta = self._laps, self._search.beta
        depth = _SPARE_BITS + max(bits, self._height // 2)
        budget = inward(budget_row(self._goal, depth), bits, self._ceiling)
        if laps is None:
            return textbook_model(self._options, beta, budget, None, bits)
        gain = laps.gain_row(beta, depth)
        if self._textbook:
            return textbook_model(self._options, beta, budget, least_gain_excess(laps, beta, gain.row), bits)
        return compact_model(laps, beta, gain.groups, budget, inward(gain.row, bits, self._ceiling))

    def _keeps_answer(self, formulation: Formulation) -> bool:
        if self._witness is None or formulation.admits(self._witness):
            return True
        roomier = self._find(self._search.alpha - formulation.information_margin, formulation.safe_gain)
        return roomier is not None and formulation.admits(roomier)

    @cached_property
    def _witness(self) -> Member | None:
        return self._find(self._search.alpha, self._search.beta)

    @cached_property
    def _hunter(self) -> Hunter:
        return Hunter(self._options.family, self._search.frozen, Backend.AUTO, self._deadline)

    def _find(self, alpha: fmpq, beta: fmpq) -> Member | None:
        findings = self._hunter.find(self._search.measure, alpha, beta)
        if findings.stopped:
            raise LimitReached(f"{findings.stopped}, before rounding was proved to keep the answer")
        return findings.member

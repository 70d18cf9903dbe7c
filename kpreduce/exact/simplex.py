"""A small exact linear programme that grows: maximise Σ y subject to Ay ≤ b and y ≥ 0, with A, b ≥ 0."""

from collections.abc import Sequence

from flint import fmpq

from kpreduce.exact.numbers import ONE, ZERO
from kpreduce.limits import Deadline


class PackingProgramme:
    """Stays optimal as variables and constraints arrive, by primal and dual pivots under Bland's rule.

    Row i of the tableau gives basic unknown i as a constant (its last entry) plus multiples of the non-basic
    ones; the last row gives the objective. Variable j is labelled j, and the slack of constraint k is ~k.
    """

    def __init__(self) -> None:
        self._tableau: list[list[fmpq]] = [[ZERO]]
        self._basic: list[int] = []
        self._nonbasic: list[int] = []

    def add_variable(self, column: Sequence[fmpq], deadline: Deadline) -> None:
        """Add a variable with an entry for each constraint, of which at least one is positive."""
        slacks = [(j, column[~label]) for j, label in enumerate(self._nonbasic) if label < 0]
        direct = [-column[~label] if label < 0 else ZERO for label in self._basic]
        for row, entry in zip(self._tableau, [*direct, ONE], strict=True):
            row.insert(-1, sum((row[j] * amount for j, amount in slacks), entry))
        self._nonbasic.append(len(self._nonbasic))
        while rising := [(label, j) for j, label in enumerate(self._nonbasic) if self._tableau[-1][j] > 0]:
            deadline.check()
            j = min(rising)[1]
            rows = zip(self._basic, self._tableau, strict=False)
            ratios = [(row[-1] / -row[j], label, i) for i, (label, row) in enumerate(rows) if row[j] < 0]
            self._pivot(min(ratios)[2], j)

    def add_constraint(self, coefficients: Sequence[fmpq], limit: fmpq, deadline: Deadline) -> None:
        slack = [-coefficients[label] if label >= 0 else ZERO for label in self._nonbasic] + [limit]
        for label, row in zip(self._basic, self._tableau, strict=False):
            if label >= 0 and coefficients[label]:
                slack = [old - coefficients[label] * entry for old, entry in zip(slack, row, strict=True)]
        self._tableau.insert(-1, slack)
        self._basic.append(~len(self._basic))
        while broken := [(label, i) for i, label in enumerate(self._basic) if self._tableau[i][-1] < 0]:
            deadline.check()
            i = min(broken)[1]
            row, objective = self._tableau[i], self._tableau[-1]
            ratios = [
                (-objective[j] / row[j], label, j) for j, label in enumerate(self._nonbasic) if row[j] > 0
            ]
            self._pivot(i, min(ratios)[2])

    def _pivot(self, i: int, j: int) -> None:
        pivot = self._tableau[i][j]
        solved = [-entry / pivot for entry in self._tableau[i]]
        solved[j] = ONE / pivot
        for k, row in enumerate(self._tableau):
            if k != i and (factor := row[j]):
                row[j] = ZERO
                self._tableau[k] = [old + factor * entry for old, entry in zip(row, solved, strict=True)]
        self._tableau[i] = solved
        self._basic[i], self._nonbasic[j] = self._nonbasic[j], self._basic[i]

    def solution(self) -> dict[int, fmpq]:
        """The positive variables."""
        rows = zip(self._basic, self._tableau, strict=False)
        return {label: row[-1] for label, row in rows if label >= 0 and row[-1]}

    def prices(self) -> dict[int, fmpq]:
        """The positive dual values, by constraint."""
        entries = zip(self._nonbasic, self._tableau[-1], strict=False)
        return {~label: -entry for label, entry in entries if label < 0 and entry}

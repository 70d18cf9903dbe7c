"""Exact solutions of x = Px + b, for a sparse substochastic P whose mass all leaks out in the end."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, TypeVar

from flint import fmpq, fmpq_mat, fmpz

from kpreduce.exact.numbers import ONE, ZERO
from kpreduce.exact.scaled import Scaled
from kpreduce.limits import Deadline

if TYPE_CHECKING:
    from kpreduce.exact.lifting import LiftedSystem

# Unknowns whose elimination would touch more entries than this form the core, which is solved as a dense system,
# because elimination makes numbers swell. A core too large for that is eliminated all the same.
_CHEAP_FILL = 9
_LARGEST_DENSE = 6000
# A smaller core is solved by flint in one short step.
SMALLEST_LIFTED = 40
_STEPS_PER_LOOK = 256

Vector = dict[int, fmpq]
Step = TypeVar("Step")


class TransientSystem:
    """I − P, factorised once. ``rows[s]`` is row s of P; entries in columns that have no row are ignored."""

    def __init__(self, rows: Mapping[int, Mapping[int, fmpq]], deadline: Deadline) -> None:
        # Each step is an unknown, 1/(1 − its loop), and its row and column when it was eliminated.
        self._steps: list[tuple[int, fmpq, Vector, Vector]] = []
        self._deadline = deadline
        self._rows = self._without_acyclic(rows)
        self._sources: dict[int, set[int]] = {s: set() for s in self._rows}
        for s, row in self._rows.items():
            for t in row:
                self._sources[t].add(s)
        for s in self._watched(list(self._rows)):
            if self._fill(s) <= 2:
                self._eliminate(s)
        self._eliminate_cheapest()
        self._core = list(self._rows)
        self.dense_size = len(self._core)

    def _without_acyclic(self, rows: Mapping[int, Mapping[int, fmpq]]) -> dict[int, Vector]:
        """Take out the unknowns that no cycle leads to, in topological order. That changes no other row."""
        targets = list(chain.from_iterable(rows.values()))
        entering = [0] * (1 + max(chain(rows, targets), default=0))
        is_unknown = [False] * len(entering)
        for t in targets:
            entering[t] += 1
        for s, row in rows.items():
            is_unknown[s] = True
            entering[s] -= s in row

        def own_copy(s: int) -> Vector:
            return {t: p for t, p in rows[s].items() if is_unknown[t]}

        ready = [s for s in rows if not entering[s]]
        no_column: Vector = {}
        for count, s in enumerate(ready, 1):
            if not count % _STEPS_PER_LOOK:
                self._deadline.check()
            row = own_copy(s)
            repeats = ONE / (ONE - row.pop(s)) if s in row else ONE
            self._steps.append((s, repeats, row, no_column))
            for t in row:
                entering[t] -= 1
                if not entering[t]:
                    ready.append(t)
        return {s: own_copy(s) for s in rows if entering[s]}

    def _watched(self, steps: list[Step]) -> Iterator[Step]:
        """The steps, with a look at the deadline now and then: one step on swollen numbers can be slow."""
        for start in range(0, len(steps), _STEPS_PER_LOOK):
            if start:
                self._deadline.check()
            yield from steps[start : start + _STEPS_PER_LOOK]

    def _fill(self, s: int) -> int:
        row = self._rows[s]
        return (len(row) - (s in row)) * (len(self._sources[s]) - (s in row))

    def _eliminate_cheapest(self) -> None:
        queue = sorted((self._fill(s), s) for s in self._rows)
        while queue:
            fill, s = heapq.heappop(queue)
            if s not in self._rows or fill != self._fill(s):
                continue
            if fill > _CHEAP_FILL and len(self._rows) <= _LARGEST_DENSE:
                return
            self._deadline.check()
            for neighbour in self._eliminate(s):
                heapq.heappush(queue, (self._fill(neighbour), neighbour))

    def _eliminate(self, s: int) -> list[int]:
        row, sources = self._rows.pop(s), self._sources.pop(s)
        repeats = ONE / (ONE - row.pop(s)) if s in row else ONE
        sources.discard(s)
        column = {u: self._rows[u].pop(s) for u in sources}
        for t, p in row.items():
            self._sources[t].discard(s)
            self._sources[t] |= sources
            onward = p * repeats
            for u, q in column.items():
                entries = self._rows[u]
                entries[t] = entries[t] + q * onward if t in entries else q * onward
        self._steps.append((s, repeats, row, column))
        return [*row, *column]

    def _core_rows(self) -> list[Vector]:
        """I − P on the unknowns that were not eliminated, numbered from 0."""
        position = {s: i for i, s in enumerate(self._core)}
        rows = [{position[t]: -p for t, p in self._rows[s].items()} for s in self._core]
        for i, row in enumerate(rows):
            row[i] = ONE + row.get(i, ZERO)
        return rows

    @cached_property
    def _small_core(self) -> fmpq_mat:
        matrix = fmpq_mat(self.dense_size, self.dense_size)
        for i, row in enumerate(self._core_rows()):
            for j, entry in row.items():
                matrix[i, j] = entry
        return matrix

    @cached_property
    def _large_core(self) -> "LiftedSystem":
        from kpreduce.exact.lifting import LiftedSystem

        return LiftedSystem(self._core_rows(), self._deadline)

    def _solve_core(self, right_side: list[fmpq], transposed: bool) -> tuple[list[fmpz], fmpz]:
        """Whole numerators and their denominator."""
        if self.dense_size >= SMALLEST_LIFTED:
            return self._large_core.solve(right_side, transposed=transposed)
        matrix = self._small_core.transpose() if transposed else self._small_core
        numerators, denominator = matrix.solve(fmpq_mat(self.dense_size, 1, right_side)).numer_denom()
        return numerators.entries(), denominator

    def solve(self, right_side: Sequence[fmpq], *, transposed: bool = False) -> list[fmpq]:
        """x with x = Px + b, or x = xP + b if ``transposed``. Entries that have no row are kept from b."""
        return self.solve_scaled(right_side, transposed=transposed).reduced()

    def solve_scaled(self, right_side: Sequence[fmpq], *, transposed: bool = False) -> Scaled:
        """`solve`, without the work of reducing each fraction."""
        x, scale = Scaled.of(right_side)
        for s, repeats, row, column in self._watched(self._steps):
            onward = row if transposed else column
            if (onward or repeats is not ONE) and (share := x[s]):
                if repeats is not ONE:
                    x[s] = share = share * repeats
                for u, q in onward.items():
                    x[u] += q * share
        if self._core:
            numerators, denominator = self._solve_core([x[s] for s in self._core], transposed)
            x = [value if s in self._rows else value * denominator for s, value in enumerate(x)]
            scale *= denominator
            for s, numerator in zip(self._core, numerators, strict=True):
                x[s] = fmpq(numerator)
        for s, repeats, row, column in self._watched(self._steps[::-1]):
            if later := column if transposed else row:
                total = ZERO
                for t, p in later.items():
                    total += p * x[t]
                x[s] += total if repeats is ONE else total * repeats
        return Scaled(x, scale)

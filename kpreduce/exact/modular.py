"""The inverse of a matrix modulo a prime, found block by block with a look at the deadline between the steps."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import count

from flint import fmpz, nmod_mat

from kpreduce.limits import Deadline

# FLINT multiplies or inverts a block of this size in a fraction of a second.
_BLOCK = 500


class ModularInverse:
    """Of a square matrix with the entries ``(row, column, value)``. None of its leading minors may be 0."""

    def __init__(self, entries: Sequence[tuple[int, int, fmpz]], size: int, deadline: Deadline) -> None:
        self._spans = [range(start, min(start + _BLOCK, size)) for start in range(0, size, _BLOCK)]
        for self.prime in (number for number in count(2**60) if fmpz(number).is_prime()):
            self._blocks = [[nmod_mat(len(a), len(b), self.prime) for b in self._spans] for a in self._spans]
            for i, j, value in entries:
                self._blocks[i // _BLOCK][j // _BLOCK][i % _BLOCK, j % _BLOCK] = value
            # The prime may divide a minor.
            with suppress(ZeroDivisionError):
                self._invert(deadline)
                return

    def _invert(self, deadline: Deadline) -> None:
        """Gauss-Jordan elimination in place."""
        blocks = self._blocks
        for k, pivot_row in enumerate(blocks):
            others = [j for j in range(len(blocks)) if j != k]
            deadline.check()
            pivot_row[k] = inverse = pivot_row[k].inv()
            for j in others:
                deadline.check()
                pivot_row[j] = inverse * pivot_row[j]
            for row in (blocks[i] for i in others):
                for j in others:
                    deadline.check()
                    row[j] -= row[k] * pivot_row[j]
                row[k] = -row[k] * inverse

    def solve(self, right_side: Sequence[fmpz], *, transposed: bool) -> list[int]:
        """x with Ax = b modulo the prime, or with xA = b if ``transposed``."""
        parts = [
            nmod_mat(len(span), 1, right_side[span.start : span.stop], self.prime) for span in self._spans
        ]
        solution: list[int] = []
        for i in range(len(parts)):
            first, *others = (
                part.transpose() * self._blocks[j][i] if transposed else self._blocks[i][j] * part
                for j, part in enumerate(parts)
            )
            solution += map(int, sum(others, first).entries())
        return solution

"""Exact solutions of a large linear system, a few digits at a time, with a look at the deadline between them.

The matrix is inverted once, approximately. Each step then finds 32 more bits of the solution, and updates an
exact residual that stays short (numerical lifting). With twice as many bits as the solution's denominator has,
Euclid's algorithm recovers that denominator. The result is checked exactly, so rounding can only cost time.
A matrix that is too ill-conditioned for floats is inverted modulo a prime instead (Dixon's p-adic lifting).
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
from flint import fmpq, fmpz
from numpy.typing import NDArray

from kpreduce.exact.modular import ModularInverse
from kpreduce.limits import Deadline

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
# Whole numerators and their common denominator.
Solution = tuple[list[fmpz], fmpz]

# A limb of the matrix times a digit of the solution, summed along a row, fits in 64 bits.
_LIMB_BITS = 16
_DIGIT_BITS = 32
_LARGEST_DIGIT = 2.0**38
_MOST_LIMBS = 128
# A fraction is believed only if it is this many bits shorter than the digits at hand could determine.
_SPARE_BITS = 24
_FIRST_ATTEMPT_BITS = 256
# numpy inverts a block of this size in a fraction of a second.
_LARGEST_BLOCK = 256


class LiftedSystem:
    """A matrix, given by its sparse rows, with no leading minor 0. Floats suit it if its diagonal dominates."""

    def __init__(self, rows: Sequence[Mapping[int, fmpq]], deadline: Deadline) -> None:
        self._deadline = deadline
        multiples = [_common_denominator(row.values()) for row in rows]
        widths = [
            (max(map(abs, row.values())) * m).p.bit_length() for row, m in zip(rows, multiples, strict=True)
        ]
        self._limb_count = max(2, -(-max(widths) // _LIMB_BITS))
        # Each row is made whole, and is then doubled until its largest entry fills all the limbs.
        bits = self._limb_count * _LIMB_BITS
        self._row_factors = [m << (bits - width) for m, width in zip(multiples, widths, strict=True)]
        self._entries = [
            (i, j, (value * factor).p)
            for i, (row, factor) in enumerate(zip(rows, self._row_factors, strict=True))
            for j, value in row.items()
        ]
        self._size = len(rows)
        self._floats_may_work = self._limb_count <= _MOST_LIMBS

    def solve(self, right_side: Sequence[fmpq], *, transposed: bool) -> Solution:
        """x with Ax = b, or with xA = b if ``transposed``."""
        if not transposed:
            right_side = [b * factor for b, factor in zip(right_side, self._row_factors, strict=True)]
        multiple = _common_denominator(right_side)
        whole = [(b * multiple).p for b in right_side]
        numerators, denominator = self._solve_whole(whole, transposed)
        if transposed:
            numerators = [x * factor for x, factor in zip(numerators, self._row_factors, strict=True)]
        return numerators, denominator * multiple

    def _solve_whole(self, right_side: list[fmpz], transposed: bool) -> Solution:
        for numerators, denominator in self._candidates(right_side, transposed):
            if not any(self._residual([b * denominator for b in right_side], numerators, transposed)):
                return numerators, denominator
        raise AssertionError("p-adic lifting goes on until it is right")

    def _residual(self, right_side: Sequence[fmpz], x: Sequence[fmpz | int], transposed: bool) -> list[fmpz]:
        residual = list(right_side)
        for row, column, value in self._entries:
            i, j = (column, row) if transposed else (row, column)
            residual[i] -= value * x[j]
        return residual

    def _candidates(self, right_side: list[fmpz], transposed: bool) -> Iterator[Solution]:
        if self._floats_may_work:
            yield from self._numerical_candidates(right_side, transposed)
            self._floats_may_work = False
        yield from self._p_adic_candidates(right_side, transposed)

    @cached_property
    def _limbs(self) -> tuple[Integers, Integers, Integers]:
        """Each entry's row, its column, and its signed limbs from the lowest up."""
        rows, columns, values = zip(*self._entries, strict=True)
        return np.array(rows), np.array(columns), _signed_digits(values, self._limb_count, _LIMB_BITS)

    @cached_property
    def _inverse(self) -> tuple[Floats, float]:
        """The inverse of the matrix in units of its limbs' range, and about how many bits its determinant has."""
        rows, columns, limbs = self._limbs
        matrix = np.zeros((self._size, self._size))
        matrix[rows, columns] = 2.0 ** (_LIMB_BITS * np.arange(-self._limb_count, 0)) @ limbs
        with np.errstate(all="ignore"):
            log_determinant = _invert_in_place(matrix, self._deadline)
        return matrix, log_determinant + self._size * self._limb_count * _LIMB_BITS

    def _numerical_candidates(self, right_side: list[fmpz], transposed: bool) -> Iterator[Solution]:
        try:
            inverse, determinant_bits = self._inverse
        except np.linalg.LinAlgError:
            return
        if not math.isfinite(determinant_bits):
            return
        # The denominator divides the determinant, which the doubling of rows has mostly made longer in vain.
        doublings = sum(_trailing_zeros(factor) for factor in self._row_factors)
        longest = determinant_bits + 2 * _SPARE_BITS + _DIGIT_BITS
        likely = longest - doublings + _DIGIT_BITS
        whole_steps = -(-max(b.bit_length() for b in right_side) // _DIGIT_BITS)
        fed = _signed_digits(right_side, whole_steps, _DIGIT_BITS)[::-1]
        steps = self._numerical_digits(inverse.T if transposed else inverse, fed, transposed)
        digits: list[Integers] = []
        for bits in _attempts(2 * likely, 2 * longest):
            fraction_steps = math.ceil(bits / _DIGIT_BITS)
            while len(digits) < whole_steps + fraction_steps:
                if (digit := next(steps, None)) is None:
                    return
                digits.append(digit)
            unit = fmpz(1) << (fraction_steps * _DIGIT_BITS)
            if found := _with_denominator(_joined_digits(digits), unit, self._deadline):
                products, denominator = found
                yield [(product + unit // 2) // unit for product in products], denominator

    def _numerical_digits(self, inverse: Floats, fed: Integers, transposed: bool) -> Iterator[Integers]:
        """The solution's digits from the highest down, as long as floats can tell them.

        The right side's own digits, ``fed``, enter one at each step, so that its length costs no precision.
        """
        rows, columns, limbs = self._limbs
        if transposed:
            order = np.argsort(columns, kind="stable")
            rows, columns, limbs = columns[order], rows[order], limbs[:, order]
        starts = np.searchsorted(rows, np.arange(self._size))
        count = self._limb_count
        weights = 2.0 ** (_LIMB_BITS * np.arange(-count, 3))
        # Multiplying by the digit's range moves the residual up two limbs. It then has count + 3 of them.
        residual = np.zeros((count + 3, self._size), np.int64)
        incoming = iter(fed)
        while True:
            self._deadline.check()
            residual[2:] = residual[:-2]
            residual[:2] = 0
            residual[0] = next(incoming, 0)
            estimate = np.rint(inverse @ (weights @ residual))
            if not np.abs(estimate).max() < _LARGEST_DIGIT:
                return
            digit = estimate.astype(np.int64)
            yield digit
            residual[:count] -= np.add.reduceat(limbs * digit[columns], starts, axis=1)
            for limb in range(count):
                residual[limb + 1] += residual[limb] >> _LIMB_BITS
            residual[:count] &= 2**_LIMB_BITS - 1
            residual[count] += (residual[count + 1] << _LIMB_BITS) + (residual[count + 2] << _DIGIT_BITS)

    @cached_property
    def _modular_inverse(self) -> ModularInverse:
        return ModularInverse(self._entries, self._size, self._deadline)

    def _p_adic_candidates(self, right_side: list[fmpz], transposed: bool) -> Iterator[Solution]:
        inverse = self._modular_inverse
        prime = inverse.prime
        residual = right_side
        solution = [fmpz(0)] * self._size
        modulus = fmpz(1)
        next_attempt = _FIRST_ATTEMPT_BITS
        while True:
            self._deadline.check()
            digits = inverse.solve(residual, transposed=transposed)
            residual = [rest // prime for rest in self._residual(residual, digits, transposed)]
            solution = [known + digit * modulus for known, digit in zip(solution, digits, strict=True)]
            modulus *= prime
            if modulus.bit_length() >= next_attempt:
                next_attempt += next_attempt // 4
                if found := _with_denominator(solution, modulus, self._deadline):
                    products, denominator = found
                    yield (
                        [(product + modulus // 2) % modulus - modulus // 2 for product in products],
                        denominator,
                    )


def _attempts(likely: float, last: float) -> Iterator[float]:
    """Ever more bits at which to look for the fractions: a few early guesses, then in small steps to the last."""
    bits = float(_FIRST_ATTEMPT_BITS)
    while bits < last:
        yield bits
        bits = min(4 * bits, likely) if bits < likely else 1.12 * bits
    yield last


def _with_denominator(values: Iterable[fmpz], modulus: fmpz, deadline: Deadline) -> Solution | None:
    """The values times a short denominator that takes each near a multiple of ``modulus``, and that denominator."""
    limit = modulus.isqrt() >> _SPARE_BITS
    denominator = fmpz(1)
    products: list[fmpz] = []
    for value in values:
        deadline.check()
        product = denominator * value
        # Euclid's algorithm. Once the denominator is complete, this takes no step or one.
        previous, remainder = modulus, product % modulus
        previous_factor, factor = fmpz(0), fmpz(1)
        while remainder > limit:
            quotient, rest = divmod(previous, remainder)
            previous, remainder = remainder, rest
            previous_factor, factor = factor, previous_factor + quotient * factor
        if factor != 1:
            denominator *= factor
            if denominator > limit:
                return None
            products = [earlier * factor for earlier in products]
        products.append(product * factor)
    return products, denominator


def _invert_in_place(matrix: Floats, deadline: Deadline) -> float:
    """Gauss-Jordan elimination by blocks. Returns the base-2 logarithm of the determinant's size."""
    log_determinant = 0.0
    for start in range(0, len(matrix), _LARGEST_BLOCK):
        deadline.check()
        block = slice(start, start + _LARGEST_BLOCK)
        pivot = matrix[block, block].copy()
        log_determinant += float(np.linalg.slogdet(pivot)[1]) / math.log(2)
        column = matrix[:, block].copy()
        column[block] = 0
        matrix[:, block] = 0
        matrix[block, block] = np.eye(len(pivot))
        matrix[block] = np.linalg.inv(pivot) @ matrix[block]
        matrix -= column @ matrix[block]
    return log_determinant


def _signed_digits(values: Sequence[fmpz], count: int, bits: int) -> Integers:
    """A column of ``count`` digits for each value, from the lowest up, each with the value's sign."""
    packed = b"".join(abs(int(value)).to_bytes(count * bits // 8, "little") for value in values)
    digits = np.frombuffer(packed, f"<u{bits // 8}").reshape(len(values), count).T.astype(np.int64, order="C")
    digits *= np.array([-1 if value < 0 else 1 for value in values])
    return digits


def _joined_digits(digits: Sequence[Integers]) -> Iterator[fmpz]:
    """The integer of each column of digits, which run from the highest down and may overflow or be negative."""
    by_column = np.array(digits).T
    offset = int.from_bytes(b"\x80\0\0\0" * len(digits), "big")
    for column in by_column:
        low = int.from_bytes(column.astype(">u4").tobytes(), "big")
        high = int.from_bytes(((column >> _DIGIT_BITS) + 2**31).astype(">u4").tobytes(), "big") - offset
        yield fmpz(low + (high << _DIGIT_BITS))


def _common_denominator(values: Iterable[fmpq]) -> fmpz:
    denominator = fmpz(1)
    for value in values:
        denominator = denominator.lcm(value.q)
    return denominator


def _trailing_zeros(number: fmpz) -> int:
    return (int(number) & -int(number)).bit_length() - 1

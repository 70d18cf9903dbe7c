"""What LP and MPS readers can hold. They store doubles, so longer rows are written digit by digit.

With c = Σ cₖ·Bᵏ and a limit Σ Lₖ·Bᵏ, the row Σ c·x ≤ L over binaries holds exactly when some whole carries t meet

    Σ cₖ·x + tₖ₋₁ − B·tₖ ≤ Lₖ    for each k,

where no carry enters the first row or leaves the last. These rows times Bᵏ add up to the long one. Conversely,
the least carries that meet all rows but the last meet that one too, as in long addition.
"""

from collections.abc import Collection
from dataclasses import replace

from flint import fmpz

from kpreduce.interop.programmes.model import Programme, Row, Variable, largest

# HiGHS rejects a coefficient from here up. Every reader's infinity is further still.
TOO_LARGE = 10**15
_LARGEST_WHOLE = 2**53
# Small enough that a solver's integrality tolerance, about 10^-6, cannot add up to a unit.
_PLACES = 4


def for_doubles(programme: Programme, delicate: Collection[str]) -> Programme:
    """The same programme, exactly. The rows named in ``delicate`` are split even where doubles hold them."""
    fitted = replace(programme, variables=list(programme.variables), rows=[])
    for row in programme.rows:
        if (
            row.name in delicate
            or largest(row.terms.values()) >= TOO_LARGE
            or abs(row.limit) > _LARGEST_WHOLE
        ):
            _add_by_digits(fitted, row)
        else:
            fitted.rows.append(row)
    return fitted


def _add_by_digits(programme: Programme, row: Row) -> None:
    direction = 1 if row.sense == "<=" else -1
    digits = {position: _digits(coefficient) for position, coefficient in row.terms.items()}
    limits = _digits(row.limit)
    count = max(len(limits), *map(len, digits.values()))
    limits += [0] * (count - len(limits))
    rising = sum(direction * coefficient > 0 for coefficient in row.terms.values())
    carry_range = (rising - len(digits) - 1, rising + 1)
    carried: dict[int, int] = {}
    for place in range(count):
        terms = {position: own[place] for position, own in digits.items() if place < len(own)} | carried
        if place < count - 1:
            meaning = (
                f"carries from row {row.name}_{place} to the next, whose unit is 10^{_PLACES} times as large"
            )
            carry = programme.add(Variable(f"{row.name}_carry{place}", meaning, carry_range))
            terms[carry], carried = -direction * 10**_PLACES, {carry: direction}
        programme.require(Row(f"{row.name}_{place}", terms, row.sense, limits[place]))


def _digits(number: int) -> list[int]:
    """From the lowest up, each with the number's sign."""
    text, sign = str(fmpz(abs(number))), -1 if number < 0 else 1
    return [sign * int(text[max(0, end - _PLACES) : end]) for end in range(len(text), 0, -_PLACES)]

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

from kpreduce.errors import InputError
from kpreduce.exact.numbers import exact_text, float_above, float_below, fraction, rational, rounded_down


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("3/4", "3/4"),
        (" -6 / 8 ", "-3/4"),
        ("0.1", "1/10"),
        (0.1, "1/10"),
        (np.float32(0.1), "1/10"),
        (np.int8(7), "7"),
        ("+.5E+1", "5"),
        ("1e-3", "1/1000"),
        ("007.", "7"),
        (Decimal("2.50"), "5/2"),
        (Fraction(1, 3), "1/3"),
        ("9" * 5000, "9" * 5000),
    ],
)
def test_numbers_are_read_exactly(written, meant):
    assert exact_text(rational(written)) == meant


@pytest.mark.parametrize(
    "written",
    ["", ".", "1/0", "1,5", "nan", float("inf"), True, None, [1], "1e999999999", "1/2/3", "1_0", "٣"],
)
def test_other_things_are_refused(written):
    with pytest.raises(InputError):
        rational(written)


@given(st.fractions(), st.integers(-400, 300))
def test_rounding_goes_outwards(value, power):
    value *= Fraction(10) ** power
    exact = rational(value)
    if abs(value) < 10**308:
        assert float_below(exact) <= value <= float_above(exact)
        assert Fraction(repr(float_below(exact))) <= value <= Fraction(repr(float_above(exact)))
    assert 0 <= value - fraction(rounded_down(exact, 20)) <= abs(value) / 2**19


def test_floats_past_their_range_are_still_bounds():
    assert float_below(fmpq(10) ** 400) < float_above(fmpq(10) ** 400) == float("inf")

"""Compiling gives way to a deadline."""

import pytest

from kpreduce.errors import LimitReached, Stop
from kpreduce.jit import jit
from kpreduce.limits import Deadline, compiling_within


def test_compiling_stops_at_a_deadline_and_can_start_again():
    # A function with no source file has no cache, so it has to compile, as where no folder can be written.
    double = jit(eval("lambda number: 2 * number"))
    with pytest.raises(LimitReached) as stopped, compiling_within(Deadline(0)):
        double(21)
    assert stopped.value.reason is Stop.TIME
    with compiling_within(Deadline()):
        assert double(21) == 42

import random

import pytest
from flint import fmpq

from kpreduce.errors import LimitReached
from kpreduce.exact import lifting, linear, modular
from kpreduce.exact.linear import TransientSystem
from kpreduce.limits import Deadline


def leaky_rows(draw, size, width):
    """Rows for states 1 to ``size``, each of which leads to a lower state, and so in the end to 0."""
    rows = {}
    for s in range(1, size + 1):
        weights = {
            t: draw.randint(1, 9) for t in [draw.randrange(s), *draw.choices(range(size + 1), k=width)]
        }
        rows[s] = {t: fmpq(weight, sum(weights.values())) for t, weight in weights.items()}
    return rows


@pytest.mark.parametrize("largest_dense", [0, 5, 1500])
@pytest.mark.parametrize(("size", "width"), [(0, 0), (1, 2), (6, 1), (25, 4), (300, 0)])
def test_solutions_satisfy_their_equations(size, width, largest_dense, monkeypatch):
    monkeypatch.setattr(linear, "_LARGEST_DENSE", largest_dense)
    draw = random.Random(size)
    for _ in range(3):
        rows = leaky_rows(draw, size, width)
        b = [fmpq(draw.randint(-3, 3), 7) for _ in range(size + 1)]
        system = TransientSystem(rows, Deadline())
        x, y = system.solve(b), system.solve(b, transposed=True)
        assert x[0] == y[0] == b[0]
        for s, row in rows.items():
            assert x[s] == b[s] + sum(p * x[t] for t, p in row.items() if t)
            assert y[s] == b[s] + sum(y[u] * other[s] for u, other in rows.items() if s in other)


def test_a_long_elimination_stops_at_the_deadline():
    with pytest.raises(LimitReached):
        TransientSystem(leaky_rows(random.Random(0), 1000, 0), Deadline(0))


def core_rows(draw, size, leak, digits):
    """Dense rows that each lose ``leak`` of their mass."""
    rows = {}
    for s in range(size):
        weights = {t: draw.randint(1, 10**digits) for t in draw.sample(range(size), 8)}
        rows[s] = {t: fmpq(weight, sum(weights.values())) * (1 - leak) for t, weight in weights.items()}
    return rows


@pytest.mark.parametrize(
    ("leak", "digits", "by_floats"),
    [
        (fmpq(1, 10), 1, True),
        (fmpq(1, 10**4), 17, True),
        (fmpq(1, 10**12), 1, False),
        (fmpq(1, 10**40), 1, False),
    ],
)
def test_lifting_solves_large_cores_of_any_condition(leak, digits, by_floats, monkeypatch):
    monkeypatch.setattr(lifting, "_LARGEST_BLOCK", 16)
    monkeypatch.setattr(modular, "_BLOCK", 4)
    monkeypatch.setattr(linear, "SMALLEST_LIFTED", 10)
    draw = random.Random(digits)
    size = 45 if by_floats else 14
    rows = core_rows(draw, size, leak, digits)
    system = TransientSystem(rows, Deadline())
    short = [fmpq(draw.randint(-9, 9), draw.randint(1, 9)) for _ in range(size)]
    tiny = [fmpq(1, 3**400), *[fmpq(0)] * (size - 1)]
    for b in short, tiny, [value * 7**300 for value in short], system.solve(short), [fmpq(0)] * size:
        x, y = system.solve(b), system.solve(b, transposed=True)
        for s, row in rows.items():
            assert x[s] == b[s] + sum(p * x[t] for t, p in row.items())
            assert y[s] == b[s] + sum(y[u] * other[s] for u, other in rows.items() if s in other)
    assert system._large_core._floats_may_work == by_floats


def test_a_wrong_digit_cannot_give_a_wrong_solution(monkeypatch):
    joined = lifting._joined_digits
    monkeypatch.setattr(lifting, "_joined_digits", lambda digits: (2 * value for value in joined(digits)))
    rows = core_rows(random.Random(0), 45, fmpq(1, 10), 1)
    assert TransientSystem(rows, Deadline()).solve([fmpq(1)] * 45) == [10] * 45


@pytest.mark.parametrize("leak", [fmpq(1, 10), fmpq(1, 10**30)])
def test_a_dense_solve_looks_at_the_deadline_throughout(leak):
    class Counted(Deadline):
        looks = 0

        def expired(self):
            self.looks += 1
            return self.looks > 20

    system = TransientSystem(core_rows(random.Random(1), 60, leak, 9), deadline := Counted())
    assert deadline.looks < 20
    with pytest.raises(LimitReached):
        system.solve([fmpq(s) for s in range(60)])

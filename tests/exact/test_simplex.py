import random

import pytest
from flint import fmpq
from scipy.optimize import linprog

from kpreduce.exact.simplex import PackingProgramme
from kpreduce.limits import Deadline


@pytest.mark.parametrize("seed", range(20))
def test_it_stays_optimal_as_it_grows(seed):
    draw, programme = random.Random(seed), PackingProgramme()
    matrix, limits = [[]], [fmpq(5)]
    programme.add_constraint([], limits[0], Deadline())
    for _ in range(14):
        if draw.random() < 0.5 or not matrix[0]:
            for i, row in enumerate(matrix):
                row.append(fmpq(draw.randint(i == 0, 3)))
            programme.add_variable([row[-1] for row in matrix], Deadline())
        else:
            matrix.append([fmpq(draw.randint(0, 3)) for _ in matrix[0]])
            limits.append(fmpq(draw.randint(0, 6)))
            programme.add_constraint(matrix[-1], limits[-1], Deadline())
        y, prices = programme.solution(), programme.prices()
        assert all(sum(row[j] * v for j, v in y.items()) <= b for row, b in zip(matrix, limits, strict=True))
        assert all(sum(matrix[i][j] * p for i, p in prices.items()) >= 1 for j in range(len(matrix[0])))
        assert sum(y.values()) == sum(limits[i] * p for i, p in prices.items())
    peer = linprog([-1] * len(matrix[0]), [list(map(float, row)) for row in matrix], list(map(float, limits)))
    assert float(sum(y.values())) == pytest.approx(-peer.fun)

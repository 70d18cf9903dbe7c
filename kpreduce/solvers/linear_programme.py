"""A floating-point LP in HiGHS that is changed and solved again. Its solutions only ever steer a search."""

from collections.abc import Mapping, Sequence
from itertools import chain

import highspy
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
INFINITY = highspy.kHighsInf
# Rows arrive scaled and the last basis is nearly right, so the primal simplex goes straight to work.
_OPTIONS: dict[str, bool | float | str] = {
    "output_flag": False,
    "presolve": "off",
    "simplex_scale_strategy": 0,
    "simplex_strategy": 4,
    "primal_simplex_bound_perturbation_multiplier": 0.0,
}
_LARGEST_PRICE = 1e100


class LinearProgramme:
    """Maximise an objective over x ≥ 0, with each row between its lower and upper limit."""

    def __init__(self, columns: Sequence[Mapping[int, float]], limits: Sequence[tuple[float, float]]) -> None:
        self.highs = highs = highspy.Highs()
        for name, value in _OPTIONS.items():
            highs.setOptionValue(name, value)
        lower, upper = np.array(limits, dtype=float).T.copy()
        none = np.zeros(0, np.int32)
        highs.addRows(len(limits), lower, upper, 0, none, none, np.zeros(0))
        count = len(columns)
        starts = np.cumsum([0, *map(len, columns)], dtype=np.int32)
        rows = np.fromiter(chain.from_iterable(columns), np.int32)
        entries = np.fromiter(chain.from_iterable(column.values() for column in columns), float)
        zeros = np.zeros(count)
        highs.addCols(count, zeros, zeros, np.full(count, INFINITY), len(rows), starts[:-1], rows, entries)
        self._all = np.arange(count, dtype=np.int32)

    def maximise(self, objective: Floats, seconds: float) -> tuple[Floats, Floats] | None:
        """An optimal x and the price of each row, or None if HiGHS finds none."""
        highs = self.highs
        highs.changeColsCost(len(self._all), self._all, -objective)
        # HiGHS counts its limit over all the runs of one model.
        highs.setOptionValue("time_limit", highs.getRunTime() + seconds)
        highs.run()
        if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return None
        solution = highs.getSolution()
        values = np.fromiter(solution.col_value, float)
        prices = -np.fromiter(solution.row_dual, float)
        return (values, prices) if (np.abs(prices) < _LARGEST_PRICE).all() else None

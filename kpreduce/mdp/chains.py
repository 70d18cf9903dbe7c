"""Markov reward processes: invariant measures, gain and bias. Periodic and multichain ones are included."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain

from flint import fmpq

from kpreduce.exact.linear import SMALLEST_LIFTED, TransientSystem
from kpreduce.exact.numbers import ONE, ZERO
from kpreduce.exact.scaled import Scaled
from kpreduce.limits import Deadline
from kpreduce.mdp.graph import closed_classes
from kpreduce.mdp.model import Row, expectation

# Steps of the float walk that looks for a likely state, and how much likelier it must seem to become the anchor.
_WALK_STEPS = 64
_ANCHOR_MARGIN = 8


class Chain:
    """A Markov chain with one row per state.

    One state of each recurrent class is its anchor. Stopping the chain at the anchors makes every other state
    transient, so each quantity below is one solve of the same factorised system.
    """

    def __init__(self, rows: Sequence[Row], deadline: Deadline) -> None:
        self.rows = rows
        self.classes = closed_classes(rows)
        self._deadline = deadline
        # A state that many others enter tends to lie on many cycles, which an anchor cuts.
        entering = Counter(chain.from_iterable(rows))
        self.anchor_at([max(states, key=entering.__getitem__) for states in self.classes])
        self.dense_size = self.system.dense_size
        self._anchors_are_settled = self.dense_size < SMALLEST_LIFTED

    def anchor_at(self, anchors: list[int]) -> None:
        self.anchors = anchors
        stops = set(anchors)
        self.system = TransientSystem(
            {s: row for s, row in enumerate(self.rows) if s not in stops}, self._deadline
        )

    def _settle_anchors(self) -> None:
        """A large system is well conditioned only if its anchors are visited often, so move those that are not."""
        from kpreduce.mdp.warm_start import FloatModel

        self._anchors_are_settled = True
        shares = FloatModel([[s] for s in range(len(self.rows))], self.rows).spread(_WALK_STEPS)
        likeliest = [max(states, key=shares.__getitem__) for states in self.classes]
        if any(
            shares[new] > _ANCHOR_MARGIN * shares[old]
            for new, old in zip(likeliest, self.anchors, strict=True)
        ):
            self.anchor_at(likeliest)

    @cached_property
    def visits(self) -> list[dict[int, fmpq]]:
        """For each recurrent class, numbers in proportion to its stationary probabilities."""
        if not self._anchors_are_settled:
            self._settle_anchors()
        entries = [ZERO] * len(self.rows)
        for anchor in self.anchors:
            for state, probability in self.rows[anchor].items():
                entries[state] = probability
            entries[anchor] = ONE
        counts = self.system.solve_scaled(entries, transposed=True).values
        return [{state: counts[state] for state in states} for states in self.classes]

    @cached_property
    def invariant_measures(self) -> list[dict[int, fmpq]]:
        """The stationary probabilities of each recurrent class."""
        return [normalised(visits) for visits in self.visits]

    def class_averages(self, values: Sequence[fmpq]) -> list[fmpq]:
        return [expectation(visits, values) / sum(visits.values(), ZERO) for visits in self.visits]

    def long_run_average(self, values: Sequence[fmpq]) -> list[fmpq]:
        """The limit of the running average of ``values``, from each state: the gain, if they are rewards."""
        averages = self.class_averages(values)
        if all(average == averages[0] for average in averages):
            return [averages[0]] * len(self.rows)
        at_anchor = dict(zip(self.anchors, averages, strict=True))
        on_arrival = [at_anchor.get(state, ZERO) for state in range(len(self.rows))]
        first_steps = [
            at_anchor.get(state, expectation(row, on_arrival)) for state, row in enumerate(self.rows)
        ]
        return self.system.solve(first_steps)

    def total_until_anchor(self, values: Sequence[fmpq]) -> Scaled:
        """The expected sum of ``values`` before the chain stands at an anchor."""
        totals = self.system.solve_scaled(values)
        for anchor in self.anchors:
            totals.values[anchor] = ZERO
        return totals

    def deviation(self, values: Sequence[fmpq]) -> list[fmpq]:
        """The Cesàro sum of ``values``, whose long-run average must be 0: the bias, of reward less gain."""
        totals, scale = self.total_until_anchor(values)
        means = self.long_run_average(totals)
        return Scaled([total - mean for total, mean in zip(totals, means, strict=True)], scale).reduced()

    def gain_and_bias(self, rewards: Sequence[fmpq]) -> tuple[list[fmpq], list[fmpq]]:
        gains = self.long_run_average(rewards)
        return gains, self.deviation([reward - gain for reward, gain in zip(rewards, gains, strict=True)])


def normalised(weights: Mapping[int, fmpq]) -> dict[int, fmpq]:
    total = sum(weights.values(), ZERO)
    return {key: weight / total for key, weight in weights.items()}

"""What `regret_bound` returns, and where its K(M) comes from."""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from kpreduce.bound.model.confusing import ConfusingModel, json_number
from kpreduce.bound.model.reference import Reference
from kpreduce.bound.spaces import Space
from kpreduce.bound.text import bracket_text
from kpreduce.errors import Stop
from kpreduce.exact.numbers import ZERO, exact_text, float_above, fraction, rational, rounded_down
from kpreduce.mdp.model import NamedMeasure

# Each policy is an exact solution of a model, so JSON has them for the heaviest models, up to this many pairs in all.
_POLICY_PAIRS = 20_000
# A cost with more bits than this is rounded, so that sums of costs stay short.
_COST_BITS = 64


class PairShare(NamedTuple):
    """What one pair adds to K(M).

    Attributes:
        state: The pair's state.
        action: The pair's action.
        gap: The regret of playing it once.
        visits: How often it is played, per unit of log T.
        cost: Its gap times its visits.
        share: Its cost as a share of all pairs' costs.
    """

    state: str
    action: str
    gap: Fraction
    visits: Fraction
    cost: Fraction
    share: Fraction


@dataclass(frozen=True)
class RegretBound:
    """A proved bracket on K(M). Tables are by state, then action.

    Attributes:
        space: The space of models.
        lower: At most K(M).
        upper: At least K(M); None if no upper bound was proved.
        stopped: Why the search ended.
        measure: A measure that is informative enough, is invariant in the minor and costs at most ``upper``.
        policy: Each action's chance, in proportion to ``measure``. Both are None when ``upper`` is.
        binding: The confusing models that prove ``lower``, the heaviest first.
        relaxed_measure: The cheapest measure against the models found. It is not proved informative.
        unlimited: Without navigation, the pairs that have no gap and count as visited without limit.
        notes: What a reader should know about ties in the model, or about parts of it that were not used.
        certificate: The proof of both bounds, if it was asked for and was complete in time.
    """

    space: Space
    lower: Fraction
    upper: Fraction | None
    stopped: Stop
    measure: NamedMeasure | None = field(default=None, repr=False)
    policy: NamedMeasure | None = field(default=None, repr=False)
    binding: tuple[ConfusingModel, ...] = field(default=(), repr=False)
    relaxed_measure: NamedMeasure | None = field(default=None, repr=False)
    unlimited: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    notes: tuple[str, ...] = field(default=(), repr=False)
    certificate: dict[str, Any] | None = field(default=None, repr=False, compare=False)
    reference: Reference | None = field(default=None, repr=False, compare=False)

    def __repr__(self) -> str:
        return f"<{bracket_text('K(M)', self.lower, self.upper)} over {self.space}: {self.stopped}>"

    @property
    def gap(self) -> Fraction | None:
        """(upper − lower)/lower; None if that is infinite."""
        if self.upper is None or (self.upper and not self.lower):
            return None
        return (self.upper - self.lower) / (self.lower or 1)

    @property
    def limited(self) -> bool:
        """Whether a limit stopped the search before the gap was closed."""
        return self.stopped != Stop.CLOSED

    @property
    def visits(self) -> NamedMeasure | None:
        """The best guess at an optimal measure: ``measure`` once the gap is closed, and else ``relaxed_measure``."""
        return self.relaxed_measure if self.limited else self.measure

    @cached_property
    def shares(self) -> tuple[PairShare, ...]:
        """The pairs whose ``visits`` cost regret, the dearest first."""
        if self.reference is None or self.visits is None:
            return ()
        mdp, gaps = self.reference.mdp, self.reference.gaps
        visits = mdp.pair_values(self.visits)
        exact = ((pair, gaps[pair] * count) for pair, count in enumerate(visits) if count and gaps[pair])
        costs = {
            x: cost if cost.height_bits() < _COST_BITS else rounded_down(cost, _COST_BITS)
            for x, cost in exact
        }
        total = sum(costs.values(), ZERO)
        return tuple(
            PairShare(*mdp.pair_name(pair), *map(fraction, (gaps[pair], visits[pair], cost, cost / total)))
            for pair, cost in sorted(costs.items(), key=lambda entry: -entry[1])
        )

    @cached_property
    def costs(self) -> NamedMeasure | None:
        """Each pair's gap times its ``visits``."""
        if self.visits is None:
            return None
        costs = {state: dict.fromkeys(actions, Fraction(0)) for state, actions in self.visits.items()}
        for share in self.shares:
            costs[share.state][share.action] = share.cost
        return costs

    def record(self) -> dict[str, object]:
        """All but the two bounds, for JSON. Masses are rounded up, so that they stay informative enough."""
        rows = (self.measure or {}).items()
        exact_measure = {
            state: {action: exact_text(mass) for action, mass in row.items()} for state, row in rows
        }
        shares = [
            dict(zip(PairShare._fields, (*share[:2], *map(json_number, share[2:])), strict=True))
            for share in self.shares
        ]
        return {
            "space": self.space,
            "stopped": self.stopped,
            "measure": _in_floats(self.measure),
            "exact_measure": exact_measure or None,
            "policy": _in_floats(self.policy),
            "relaxed_measure": _in_floats(self.relaxed_measure),
            "costs": _in_floats(self.costs),
            "shares": shares,
            "unlimited": self.unlimited,
            "notes": self.notes,
            "binding": [
                model.record(with_policy=place * len(model.reference.rows) < _POLICY_PAIRS)
                for place, model in enumerate(self.binding)
            ],
        }


def _in_floats(table: NamedMeasure | None) -> dict[str, dict[str, float]] | None:
    if table is None:
        return None
    rounded = {s: {a: float_above(rational(mass)) for a, mass in row.items()} for s, row in table.items()}
    # JSON has no number for a mass beyond the range of floats.
    return rounded if all(math.isfinite(mass) for row in rounded.values() for mass in row.values()) else None

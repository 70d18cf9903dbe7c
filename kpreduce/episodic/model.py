"""One member of the class, held implicitly.

A leaf leads to the good state with probability ½, or ½ + ε′ at the member's own arm, and else to the bad one.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from flint import fmpq

from kpreduce.episodic.shape import Arm, Shape
from kpreduce.exact.numbers import ONE, exact_text, fraction, rational
from kpreduce.mdp.model import Row

HALF = fmpq(1, 2)


@dataclass(frozen=True, repr=False)
class HardMDP(Shape):
    """Build one with `hard_mdp`. ``epsilon`` is the class's bump ε′; the reference MDP has no ``arm``."""

    epsilon: Fraction
    arm: Arm | None

    def __repr__(self) -> str:
        return (
            f"<HardMDP with {self.states} states, {self.actions} actions and horizon {self.horizon}: "
            f"{self.arm or 'the reference'}>"
        )

    @property
    def optimal_value(self) -> Fraction:
        return fraction(self.paying_stages * self.best_chance)

    @cached_property
    def best_chance(self) -> fmpq:
        """The largest probability of the good state that a leaf offers."""
        return HALF if self.arm is None else HALF + rational(self.epsilon)

    @property
    def gap(self) -> Fraction:
        """What an episode loses, in expectation, by meeting any arm but the member's own."""
        return fraction(self.paying_stages * (self.best_chance - HALF))

    @cached_property
    def bumped_stages(self) -> range:
        """The stages at which the kernel differs from the reference MDP's."""
        if self.arm is None:
            return range(0)
        return range(self.horizon) if self.stage_independent else range(self.arm.stage, self.arm.stage + 1)

    def with_arm(self, arm: int | tuple[int, int, int] | None) -> "HardMDP":
        """Another member of the same class; the reference MDP for None."""
        return replace(self, arm=None if arm is None else self.checked_arm(arm))

    def transition(self, stage: int, state: int, action: int) -> dict[int, Fraction]:
        """The next states of positive probability, each with that probability."""
        self.check_indices(stage, state, action)
        return {target: fraction(mass) for target, mass in self.row(stage, state, action).items()}

    def row(self, stage: int, state: int, action: int) -> Row:
        if (successor := self.successor(stage, state, action)) is not None:
            return {successor: ONE}
        bumped = self.arm is not None and (state, action) == self.arm[1:] and stage in self.bumped_stages
        chance = self.best_chance if bumped else HALF
        return {self.good: chance, self.bad: 1 - chance} if chance < 1 else {self.good: ONE}

    def summary(self) -> dict[str, object]:
        """The member's parameters and derived sizes, ready for JSON."""
        return {
            "optimal_value": exact_text(self.optimal_value),
            "states": self.states,
            "actions": self.actions,
            "horizon": self.horizon,
            "stage_independent": self.stage_independent,
            "wait": self.wait or None,
            "depth": self.depth,
            "leaves": len(self.leaves),
            "spare_states": self.good - self.leaves.stop,
            "arms": self.arm_count,
            "epsilon": exact_text(self.epsilon),
            "arm": self.arm and self.arm._asdict(),
        }

"""What a search looks for, and the exact test that every proposed member must pass."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from flint import fmpq

from kpreduce.encoding.options import Options
from kpreduce.exact.logs import LogSum
from kpreduce.exact.numbers import ONE, ZERO
from kpreduce.limits import Deadline
from kpreduce.mdp.optimal import BellmanSolution


@dataclass(frozen=True)
class Member:
    """A member's alternatives, as options, with its information and its optimal play."""

    taken: list[int]
    information: LogSum
    play: BellmanSolution


def information_of(costs: Mapping[int, LogSum], choice: Iterable[int]) -> LogSum:
    return LogSum.combination((ONE, costs[option]) for option in choice if option in costs)


def evaluated(
    options: Options, taken: list[int], information: LogSum, deadline: Deadline, likely: Collection[int] = ()
) -> Member:
    """The member that takes these alternatives, solved on the MDP itself and never in the minor."""
    play = options.original.solve({options.pair_of[option]: (option,) for option in taken}, deadline, likely)
    return Member(taken, information, play)


class Attempt(Enum):
    """How a member fares in the exact test."""

    ACCEPTED = auto()
    BREAKS_CONSTRAINT = auto()
    TOO_INFORMATIVE = auto()
    FALLS_SHORT = auto()


@dataclass
class Goal:
    """A member with information below ``alpha`` and gain above ``beta``; the least informative if ``minimise``.

    When minimising, each member accepted becomes the new ``alpha``.
    """

    options: Options
    costs: Mapping[int, LogSum]
    alpha: LogSum
    beta: fmpq
    deadline: Deadline
    minimise: bool = False
    best: Member | None = None
    # The last member found to be within the budget, but short of the gain.
    runner_up: Member | None = None
    # What is left to report if the search is stopped: options worth a try, and proved bounds.
    lead: Sequence[int] | None = None
    gain_ceiling: fmpq | None = None
    information_floor: fmpq = ZERO

    @property
    def reached(self) -> bool:
        return self.best is not None and not self.minimise

    def information(self, choice: Iterable[int]) -> LogSum:
        return information_of(self.costs, choice)

    def attempt(self, choice: Iterable[int], likely: Collection[int] = ()) -> Attempt:
        """Evaluate the member that takes these options, at most one per pair. It may well play those in ``likely``."""
        options = self.options
        taken = sorted(option for option in choice if option >= options.first_alternative)
        if not all(row.holds(taken) for row in options.constraints):
            return Attempt.BREAKS_CONSTRAINT
        information = self.information(taken)
        if not information.below(self.alpha):
            return Attempt.TOO_INFORMATIVE
        member = evaluated(options, taken, information, self.deadline, likely)
        if member.play.gain <= self.beta:
            self.runner_up = member
            return Attempt.FALLS_SHORT
        self.best = member
        if self.minimise:
            self.alpha = information
        return Attempt.ACCEPTED

"""The diameter: the longest of the shortest expected travel times between two states."""

from flint import fmpq

from kpreduce.exact.linear import LeakySystem
from kpreduce.exact.numbers import ONE, ZERO
from kpreduce.limits import Deadline
from kpreduce.mdp.model import MDP, expectation
from kpreduce.mdp.optimal import route_to


def exact_diameter(mdp: MDP, deadline: Deadline) -> fmpq:
    """The diameter of a communicating MDP."""
    longest = ZERO
    policy = [pairs[0] for pairs in mdp.pairs_at]
    for target in range(len(mdp.states)):
        policy = route_to([target], policy, mdp.pairs_at, mdp.rows)
        while True:
            deadline.check()
            system = LeakySystem({s: mdp.rows[x] for s, x in enumerate(policy) if s != target}, deadline)
            times = system.solve([ZERO if s == target else ONE for s in range(len(policy))])
            # Better policies only shorten the times, so this target cannot set a record.
            if max(times) <= longest:
                break
            improved = False
            for state, pairs in enumerate(mdp.pairs_at):
                best = times[state] - 1
                for pair in pairs:
                    if (time := expectation(mdp.rows[pair], times)) < best:
                        policy[state], best, improved = pair, time, True
            if not improved:
                longest = max(times)
                break
    return longest

"""A finite Markov decision process, held sparsely by state-action pair.

States and pairs are numbered from 0. Playing pair x, which belongs to state ``state_of[x]``, draws a reward
from ``rewards[x]`` and the next state from ``rows[x]``. Actions may differ by state.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from flint import fmpq

from kpreduce.errors import InputError, located, quoted
from kpreduce.exact.logs import NOTHING, LogSum
from kpreduce.exact.numbers import ONE, ZERO, Number, rational
from kpreduce.limits import MAX_STATES
from kpreduce.mdp.graph import reachable, reversed_edges
from kpreduce.mdp.rewards import Reward, discrete_divergence, noiseless, reward_divergence

# The next states of positive probability, each with that probability. Rows are shared, so never change one.
Row = dict[int, fmpq]


@dataclass(frozen=True, repr=False)
class MDP:
    """Build one with `MDP.from_pairs`, which validates; the constructor trusts its arguments."""

    states: Sequence[str]
    state_of: Sequence[int]
    actions: Sequence[str]
    rewards: Sequence[Reward]
    rows: Sequence[Row]

    @classmethod
    def from_pairs(cls, pairs: Iterable[tuple[str, str, Reward | Number, Mapping[str, Number]]]) -> "MDP":
        """Build an MDP from ``(state, action, reward, {next state: probability})`` entries."""
        entries = list(pairs)
        names = [(state, action) for state, action, _, _ in entries]
        index = index_states(names)
        rewards, rows = [], []
        for state, action, reward, successors in entries:
            with located(describe_pair(state, action)):
                rewards.append(reward if isinstance(reward, Reward) else noiseless(reward))
                rows.append(checked_row({t: rational(p) for t, p in successors.items()}, index))
        return cls(list(index), [index[s] for s, _ in names], [a for _, a in names], rewards, rows)

    def __repr__(self) -> str:
        return f"<MDP with {len(self.states)} states and {len(self.rows)} pairs>"

    @cached_property
    def pairs_at(self) -> list[list[int]]:
        """The pairs of each state."""
        pairs: list[list[int]] = [[] for _ in self.states]
        for pair, state in enumerate(self.state_of):
            pairs[state].append(pair)
        return pairs

    @cached_property
    def means(self) -> list[fmpq]:
        return [reward.mean for reward in self.rewards]

    def pair_name(self, pair: int) -> tuple[str, str]:
        return self.states[self.state_of[pair]], self.actions[pair]

    def changed(self, changes: Iterable[tuple[int, Reward, Row]]) -> "MDP":
        """A copy with another reward law and row at some pairs."""
        rewards, rows = list(self.rewards), list(self.rows)
        for pair, reward, row in changes:
            rewards[pair], rows[pair] = reward, row
        return MDP(self.states, self.state_of, self.actions, rewards, rows)

    def divergence(self, pair: int, reward: Reward, row: Row) -> LogSum | None:
        """KL at a pair, from this model to one with the given reward law and row; None if it is infinite."""
        of_reward = NOTHING if reward == self.rewards[pair] else reward_divergence(self.rewards[pair], reward)
        of_row = NOTHING if row == self.rows[pair] else discrete_divergence(self.rows[pair], row)
        if of_reward is None or of_row is None:
            return None
        return LogSum.combination([(ONE, of_reward), (ONE, of_row)])

    def require_communicating(self) -> None:
        """Raise unless every state can be reached from every other."""
        successors = [[t for pair in pairs for t in self.rows[pair]] for pairs in self.pairs_at]
        for forwards in True, False:
            seen = reachable(successors if forwards else reversed_edges(successors), [0])
            if not all(seen):
                stray = seen.index(False)
                source, target = (0, stray) if forwards else (stray, 0)
                raise InputError(
                    f"the model is not communicating: state {quoted(self.states[target])} "
                    f"cannot be reached from state {quoted(self.states[source])}"
                )


def describe_pair(state: object, action: object) -> str:
    return f"state {quoted(state)}, action {quoted(action)}"


def index_states(names: Sequence[tuple[str, str]]) -> dict[str, int]:
    """Number the states of some ``(state, action)`` pairs in order of first appearance."""
    if not names:
        raise InputError("an MDP needs at least one state-action pair")
    index: dict[str, int] = {}
    seen = set()
    for name in names:
        if name in seen:
            raise InputError(f"{describe_pair(*name)} appears twice")
        seen.add(name)
        index.setdefault(name[0], len(index))
    if len(index) > MAX_STATES:
        raise InputError(f"{len(index):,} states are past the limit of {MAX_STATES:,}")
    return index


def checked_row(successors: Mapping[str, fmpq], index: Mapping[str, int]) -> Row:
    row: Row = {}
    total = ZERO
    for state, probability in successors.items():
        if state not in index:
            raise InputError(f"the next state {quoted(state)} has no action of its own")
        if probability > ZERO:
            row[index[state]] = probability
            total += probability
        elif probability:
            raise InputError(f"the probability of {quoted(state)} is negative")
    if total != ONE:
        raise InputError(f"the probabilities sum to {total}, not to 1")
    return row


def expectation(row: Row, values: Sequence[fmpq]) -> fmpq:
    total = ZERO
    for state, probability in row.items():
        total += probability * values[state]
    return total

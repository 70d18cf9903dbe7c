"""Writing the ``kpreduce/1`` format, one pair to a line. Equal models give equal bytes."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from flint import fmpq

from kpreduce.exact.numbers import exact_text
from kpreduce.files import PathLike, write_text
from kpreduce.mdp.model import MDP, Row
from kpreduce.mdp.rewards import Reward
from kpreduce.problems.certificates import plain
from kpreduce.problems.family import Alternative, Family
from kpreduce.problems.questions import Problem
from kpreduce.problems.reader import FORMAT

_encode = json.JSONEncoder(default=exact_text).encode


def write_model(model: MDP | Family | Problem, path: PathLike, *, meta: Any = None) -> None:
    write_text(path, model_text(model, meta=meta))


def model_text(model: MDP | Family | Problem, *, meta: Any = None) -> str:
    head: dict[str, Any] = {"format": FORMAT}
    measure: Sequence[fmpq] = ()
    alternatives: Sequence[Alternative] = ()
    if isinstance(model, Problem):
        head |= {"problem": model.question, **model.thresholds()}
        meta = model.meta if meta is None else meta
        measure, model = model.measure, model.family
    if meta is not None:
        head["meta"] = meta
    if isinstance(model, Family):
        if model.constraints:
            head["constraints"] = list(_constraints(model))
        alternatives, model = model.alternatives, model.reference
    pairs = ",\n  ".join(_pairs(model, alternatives, measure))
    return f'{_encode(head)[:-1]}, "pairs": [\n  {pairs}\n]}}\n'


def _constraints(family: Family) -> Iterator[dict[str, Any]]:
    for terms, at_least, at_most in family.constraints:
        limits = {"at_least": at_least, "at_most": at_most}
        yield {
            "terms": {family.alternatives[number].name: plain(c) for number, c in terms.items()},
            **{key: plain(limit) for key, limit in limits.items() if limit is not None},
        }


def _pairs(mdp: MDP, alternatives: Sequence[Alternative], measure: Sequence[fmpq]) -> Iterator[str]:
    states = [_encode(state) for state in mdp.states]

    def row_text(row: Row) -> str:
        return '"next": {' + ", ".join([f'{states[t]}: "{p}"' for t, p in row.items()]) + "}"

    offered: dict[int, list[str]] = {}
    for name, pair, reward, row in alternatives:
        fields = [f'"name": {_encode(name)}']
        if reward != mdp.rewards[pair]:
            fields.append(_reward_text(reward))
        if row != mdp.rows[pair]:
            fields.append(row_text(row))
        offered.setdefault(pair, []).append("{" + ", ".join(fields) + "}")
    for pair, state in enumerate(mdp.state_of):
        fields = [f'"state": {states[state]}, "action": {_encode(mdp.actions[pair])}']
        if measure and measure[pair]:
            fields.append(f'"measure": "{measure[pair]}"')
        fields += [_reward_text(mdp.rewards[pair]), row_text(mdp.rows[pair])]
        if pair in offered:
            fields.append('"alternatives": [' + ", ".join(offered[pair]) + "]")
        yield "{" + ", ".join(fields) + "}"


def _reward_text(reward: Reward) -> str:
    if reward.law == "noiseless":
        return f'"reward": "{reward.mean}"'
    variance = f', "variance": "{reward.variance}"' if reward.law == "gaussian" else ""
    return f'"reward": {{"law": "{reward.law}", "mean": "{reward.mean}"{variance}}}'

"""An MDP in the formats of other tools. Every number is written exactly."""

import json
import re
from collections.abc import Iterator

from flint import fmpq

from kpreduce.errors import InputError, quoted
from kpreduce.files import PathLike, write_text
from kpreduce.interop.drn import NAME_COMMENT, NO_LABEL
from kpreduce.mdp.labels import shown
from kpreduce.mdp.model import MDP
from kpreduce.mdp.rewards import Reward

MODEL_FORMATS = ("drn", "prism", "npz", "dot")

_MEANS_ONLY = '// Written by kpreduce. The reward model "r" holds mean rewards; reward laws are not kept.'


def export_model(mdp: MDP, format: str, path: PathLike) -> None:
    """Write an MDP as ``drn``, ``prism``, ``npz`` or ``dot``. For a member, pass ``family.member(names)``.

    DRN and PRISM hold exact probabilities and mean rewards, but no reward laws. An .npz file holds float
    arrays, and beside them the exact model, which `load_model` reads back. DOT labels are exact.
    """
    if format not in MODEL_FORMATS:
        raise InputError(f"a model's format is one of {', '.join(MODEL_FORMATS)}, not {quoted(format)}")
    if format == "npz":
        from kpreduce.interop.npz import write_npz

        write_npz(mdp, path)
    else:
        write_text(path, "\n".join({"drn": _drn, "prism": _prism, "dot": _dot}[format](mdp)) + "\n")


def _identifier(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]", "_", name) or "_"


def _drn(mdp: MDP) -> Iterator[str]:
    yield _MEANS_ONLY
    yield "@type: MDP\n@parameters\n\n@reward_models\nr"
    yield f"@nr_states\n{len(mdp.states)}\n@nr_choices\n{len(mdp.rows)}\n@model"
    labels = {action: _identifier(action) for action in set(mdp.actions)}
    for state, name in enumerate(mdp.states):
        yield f"state {state} [0]{'' if state else ' init'}"
        if name != str(state):
            yield NAME_COMMENT + json.dumps(name)
        for pair in mdp.pairs_at[state]:
            action = mdp.actions[pair]
            yield f"\taction {labels[action]} [{mdp.means[pair]}]"
            if labels[action] != action or action == NO_LABEL:
                yield NAME_COMMENT + json.dumps(action)
            for target, probability in sorted(mdp.rows[pair].items()):
                yield f"\t\t{target} : {probability}"


def _prism(mdp: MDP) -> Iterator[str]:
    # The prefix keeps a label from being a keyword, and the number keeps altered names apart.
    labels = {
        action: f"a{'' if _identifier(action) == action else number}_{_identifier(action)}"
        for number, action in enumerate(dict.fromkeys(mdp.actions))
    }
    yield _MEANS_ONLY
    yield "mdp\n\nmodule model"
    yield f"  s : [0..{len(mdp.states) - 1}]{'' if mdp.unreachable else ' init 0'};"
    for state, name in enumerate(mdp.states):
        for pair in mdp.pairs_at[state]:
            moves = " + ".join(f"{_prism_number(p)}:(s'={t})" for t, p in mdp.rows[pair].items())
            action = mdp.actions[pair]
            yield f"  [{labels[action]}] s={state} -> {moves}; // {json.dumps([name, action])}"
    yield "endmodule\n"
    if mdp.unreachable:
        # A model checker builds only the states that it reaches from an initial one.
        yield "init true endinit\n"
    yield 'rewards "r"'
    for state, action, mean in zip(mdp.state_of, mdp.actions, mdp.means, strict=True):
        yield f"  [{labels[action]}] s={state} : {_prism_number(mean)};"
    yield "endrewards"


def _prism_number(value: fmpq) -> str:
    # PRISM's integers have 32 bits, but exact engines read a decimal of any length.
    return str(value) if value.height_bits() < 32 else f"{value.p}.0/{value.q}.0"


def _dot(mdp: MDP) -> Iterator[str]:
    yield "digraph mdp {\n  rankdir=LR;"
    for state, name in enumerate(mdp.states):
        yield f'  s{state} [label="{_dot_text(name)}"];'
    for pair, state in enumerate(mdp.state_of):
        label = f"{_dot_text(mdp.actions[pair])}\\n{_law_text(mdp.rewards[pair])}"
        yield f'  x{pair} [shape=box, label="{label}"];\n  s{state} -> x{pair} [arrowhead=none];'
        for target, probability in mdp.rows[pair].items():
            yield f'  x{pair} -> s{target} [label="{probability}"];'
    yield "}"


def _dot_text(name: str) -> str:
    return shown(name).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def _law_text(reward: Reward) -> str:
    if reward.law == "gaussian":
        return f"N({reward.mean}, {reward.variance})"
    return f"Bernoulli({reward.mean})" if reward.law == "bernoulli" else str(reward.mean)

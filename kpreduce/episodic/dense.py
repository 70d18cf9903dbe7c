"""The model on numpy arrays: many moves at once, and the dense tables that planners take."""

import json
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from numpy.typing import NDArray

from kpreduce.episodic.model import HALF, HardMDP
from kpreduce.episodic.shape import START, WAIT_ACTION, Shape
from kpreduce.errors import InputError
from kpreduce.files import PathLike, whole_file
from kpreduce.limits import MAX_ARRAY_BYTES
from kpreduce.version import __version__

Indices = NDArray[np.int64]
Floats = NDArray[np.float64]


def successors(shape: Shape, stages: Indices | int, states: Indices, actions: Indices) -> Indices:
    """`Shape.successor` on arrays, with the bad state where chance decides."""
    tree, root = shape.tree, shape.root
    nodes = states - root
    last_children = np.maximum(nodes + (tree.balanced - tree.first_padded), tree.balanced - 1)
    children = np.minimum(nodes * tree.branching + 1 + actions, last_children) + root
    targets: Indices = np.where(states < shape.leaves.start, children, shape.bad - (states == shape.good))
    if not shape.stage_independent:
        waits = (actions == WAIT_ACTION) & (stages < shape.wait - 1)
        targets = np.where(states == START, root - waits, targets)
    return targets


def float_chance(model: HardMDP) -> float:
    """The bumped probability as a float. Raises if rounding would erase the bump."""
    chance = float(model.best_chance)
    if model.best_chance != HALF and chance == 0.5:
        raise InputError("the bump is too small for floating point: 1/2 + epsilon rounds to 1/2")
    return chance


def dense_arrays(model: HardMDP) -> dict[str, Floats]:
    """``transitions[H, S, A, S]``, ``rewards[H, S, A]`` and ``initial[S]``."""
    size = model.horizon, model.states, model.actions
    needed = 8 * model.horizon * model.states * model.actions * (model.states + 1)
    if needed > MAX_ARRAY_BYTES:
        raise InputError(
            f"too large for dense arrays: they would take {needed:,} bytes, and the limit is "
            f"{MAX_ARRAY_BYTES:,}; the implicit model and its Gymnasium environment need no arrays"
        )
    transitions = np.zeros((*size, model.states))
    states, actions = np.indices(size[1:], dtype=np.int64, sparse=True)
    # The certain moves change only once, when waiting ends.
    change = max(model.wait - 1, 0)
    for first, stop in (0, change), (change, model.horizon):
        transitions[first:stop, states, actions, successors(model, first, states, actions)] = 1
    transitions[:, model.leaves.start : model.leaves.stop, :, model.good :] = 0.5
    if model.arm:
        chance = float_chance(model)
        transitions[model.bumped_stages, model.arm.state, model.arm.action, model.good :] = chance, 1 - chance
    rewards = np.zeros(size)
    rewards[model.first_paying_stage :, model.good] = 1
    initial = np.zeros(model.states)
    initial[START] = 1
    return {"transitions": transitions, "rewards": rewards, "initial": initial}


def save_arrays(model: HardMDP, path: PathLike) -> None:
    """Write the dense arrays as .npz. The archive's comment holds the exact parameters, as JSON."""
    arrays = dense_arrays(model)
    with whole_file(path) as stream, ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.comment = json.dumps({"kpreduce": __version__, **model.summary()}).encode()
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)

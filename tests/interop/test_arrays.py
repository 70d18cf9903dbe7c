from fractions import Fraction
from itertools import permutations

import numpy as np
import pytest
from flint import fmpq
from scipy import sparse

from kpreduce.errors import InputError
from kpreduce.interop.arrays import from_arrays
from kpreduce.mdp.floats import exact_entry, exact_row
from kpreduce.mdp.model import MDP
from kpreduce.mdp.rewards import bernoulli, gaussian

AXES = "state,action,next"
P = np.array([[[1, 0, 0], [1 / 3] * 3], [[0.1, 0.2, 0.7], [0, 0, 1]], [[1 - 0.9, 0.9, 0], [2 / 7, 0, 5 / 7]]])
R = np.array([[0.1, 1 / 3], [0, 0.1 + 0.2], [1, 0.125]])
MEANT = MDP.from_pairs(
    [
        ("0", "0", bernoulli("1/10"), {"0": 1}),
        ("0", "1", bernoulli("1/3"), {"0": "1/3", "1": "1/3", "2": "1/3"}),
        ("1", "0", bernoulli(0), {"0": "1/10", "1": "1/5", "2": "7/10"}),
        ("1", "1", bernoulli("3/10"), {"2": 1}),
        ("2", "0", bernoulli(1), {"0": "1/10", "1": "9/10"}),
        ("2", "1", bernoulli("1/8"), {"0": "2/7", "2": "5/7"}),
    ]
)


def load(transitions=P, rewards=R, **options):
    return from_arrays(transitions, rewards, **{"axes": AXES, "law": "bernoulli", **options})


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("kind", ["f4", "f8", ">f8", np.longdouble])
def test_every_axis_order_and_precision(order, kind):
    axes = ",".join(AXES.split(",")[axis] for axis in order)
    assert load(P.transpose(order).astype(kind), R.astype(kind), axes=axes) == MEANT
    assert load(P.transpose(order), np.repeat(R[..., None], 3, 2).transpose(order), axes=axes) == MEANT


def test_sparse_and_plain_forms():
    by_action = [sparse.csr_matrix(P[:, action]) for action in range(2)]
    assert load(by_action, axes="action,state,next") == MEANT
    assert load(sparse.vstack(by_action), R.T.ravel(), axes="action,state,next") == MEANT
    assert load(sparse.csc_array(P.reshape(6, 3)), sparse.csr_array(R)) == MEANT
    assert load(P.reshape(6, 3), R.ravel()) == MEANT
    assert load(P.tolist(), R.tolist()) == MEANT
    assert load(P.astype("f4").astype("f8")) == MEANT
    assert load([[[Fraction(1)]]], [["1/3"]]).means == [fmpq(1, 3)]


def test_square_rewards_are_not_guessed_when_the_action_comes_first():
    kernel, rewards = np.full((2, 2, 2), 0.5), np.array([[0, 1], [0, 0]])
    with pytest.raises(InputError, match="state the reward axes"):
        load(kernel, rewards, axes="action,state,next")
    assert load(kernel, rewards, axes="action,state,next", reward_axes="state,action").means == [0, 1, 0, 0]
    assert load(kernel, rewards, axes="action,state,next", reward_axes="action,state").means == [0, 0, 1, 0]


def test_a_mask_hides_whatever_its_pairs_hold():
    kernel, rewards = P.copy(), R.copy()
    kernel[1, 0], rewards[1, 0] = np.nan, -np.inf
    mdp = load(kernel, rewards, mask=np.isfinite(rewards), states="abc", actions=["x", "y"])
    assert [mdp.pair_name(pair) for pair in mdp.pairs_at[1]] == [("b", "y")]
    assert mdp.rows == [*MEANT.rows[:2], *MEANT.rows[3:]]


def test_a_law_must_be_named():
    with pytest.raises(TypeError, match="law"):
        from_arrays(P, R, axes=AXES)
    assert load(law="gaussian", variance=0.25).rewards[1] == gaussian("1/3", "1/4")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"transitions": P * np.array([1, 1, 0.9])[:, None, None]}, "state '2', action '0'.* sum to 0.9,"),
        ({"transitions": P * np.array([1, 0])[:, None]}, "give a mask"),
        ({"transitions": -P}, "not a probability"),
        ({"transitions": P * np.nan}, "not a probability"),
        ({"transitions": P + 0j}, "real numbers"),
        ({"transitions": [[[1], [1, 0]]]}, "differ in length"),
        ({"transitions": P[None]}, "does not fit"),
        ({"transitions": sparse.coo_array((10**9, 10**9))}, "limit"),
        ({"axes": "action,state,next"}, "does not fit"),
        ({"axes": "sas"}, "in some order"),
        ({"rewards": R[:2]}, "does not fit"),
        ({"rewards": R * np.nan}, "not a finite number"),
        ({"rewards": R + 1}, "Bernoulli mean"),
        ({"mask": np.zeros((3, 2))}, "no action"),
        ({"mask": R}, "true or false"),
        ({"states": "aab"}, "different state names"),
        ({"law": "gaussian"}, "needs a variance"),
        ({"law": None}, "a reward law is"),
    ],
)
def test_bad_arrays_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        load(**options)


@pytest.mark.parametrize("kind", ["f4", "f8"])
def test_rows_of_counts_are_recovered_exactly(kind):
    draw = np.random.default_rng(0)
    for _ in range(300):
        counts = draw.integers(0, 60, draw.integers(1, 8)) + 1
        row = counts.astype(kind) / counts.sum().astype(kind)
        assert exact_row(list(row)) == [fmpq(int(count), int(counts.sum())) for count in counts]


@pytest.mark.parametrize(("kind", "error"), [("f4", 1e-5), ("f8", 1e-14)])
def test_softmax_rows_keep_their_support_and_barely_move(kind, error):
    draw = np.random.default_rng(1)
    for _ in range(200):
        weights = np.exp(draw.normal(0, draw.choice([1, 10]), draw.integers(2, 40))).astype(kind)
        floats = weights / weights.sum()
        row = exact_row(list(floats))
        assert sum(row) == 1 and min(row) > 0
        assert np.abs(np.array([float(p) for p in row]) - floats).max() < error


def test_what_counts_as_rounding():
    assert exact_row([0.333333] * 3) == [fmpq(1, 3)] * 3
    assert exact_row([0.07692307692, 0.9230769231]) == [fmpq(1, 13), fmpq(12, 13)]
    assert exact_row([1.0, 1e-20]) == [fmpq(10**20, 10**20 + 1), fmpq(1, 10**20 + 1)]
    assert exact_row([0.5 + 1e-12, 0.5 - 1e-12])[0] == fmpq(1, 2) + fmpq(1, 10**12)
    assert exact_entry(1e-9) == fmpq(1, 10**9)
    for row in [0.33] * 3, [0.5, 0.499999], [0.5, 0.4999], [0.6, 0.6], [9.99e-5] * 10**4, []:
        with pytest.raises(InputError, match="sum to"):
            exact_row(row)

"""A time limit covers reading the input, and compiling."""

import os

import pytest

from tests.support import run, run_json


@pytest.mark.parametrize(
    "arguments",
    [
        "solve -",
        "least -",
        "analyze -",
        "bound - --space all",
        "informative - --space all",
        "check - proof.json",
        "export - --format lp -o out",
        "reduce - --problem regret --threshold opt -o out",
    ],
)
def test_an_input_that_never_ends_is_given_up(arguments, tmp_path):
    reader, writer = os.pipe()
    with open(reader) as endless, open(writer, "w"):
        done = run(*arguments.split(), "--time-limit", 0, stdin=endless, cwd=tmp_path)
    assert done.returncode == 3
    assert "time limit, while reading the input" in done.stdout + done.stderr
    assert not list(tmp_path.iterdir())


def test_the_first_bound_stops_while_it_compiles_with_a_true_bracket(tmp_path):
    nothing_compiled = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    arguments = "bound", "example:deepsea", "--space", "all", "--time-limit", 2
    [bracket] = run_json(*arguments, code=3, env=nothing_compiled)
    assert bracket["stopped"] == "time limit"
    assert bracket["lower"] < 32.171 and bracket["upper"] is None

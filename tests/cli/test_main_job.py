"""reduce, solve, check and least, as a user runs them."""

import json
import os
import random
import signal
import subprocess
import sys
import time

import pytest
from typer.main import get_command

from kpreduce.cli.main import build_app
from tests.support import ROOT, run, run_json

THREE_ITEMS = ROOT / "instances/demo/three-items.txt"
COMMAND = [sys.executable, "-m", "kpreduce"]


@pytest.fixture(scope="module")
def ring(tmp_path_factory):
    path = tmp_path_factory.mktemp("ring") / "ring.json"
    run_json(
        "reduce",
        THREE_ITEMS,
        "--problem",
        "confusing-model",
        "--threshold",
        "opt",
        "--shuffle",
        0,
        "-o",
        path,
    )
    return path


@pytest.fixture(scope="module")
def hard_ring(tmp_path_factory):
    """A subset sum of 60-bit numbers, which no method settles soon."""
    folder, draw = tmp_path_factory.mktemp("hard"), random.Random(0)
    weights = [draw.getrandbits(60) for _ in range(70)]
    capacity = sum(weights) // 2
    (folder / "hard.txt").write_text(f"70 {capacity}\n" + "".join(f"{w} {w}\n" for w in weights))
    run_json(
        "reduce",
        folder / "hard.txt",
        "--problem",
        "confusing-model",
        "--threshold",
        capacity,
        "-o",
        folder / "r",
    )
    return folder / "r"


def test_solve_then_check(ring, tmp_path):
    proof = tmp_path / "proof.json"
    [solved] = run_json("solve", ring, "--certificate", proof)
    assert (solved["answer"], sorted(solved["witness"])) == ("yes", ["item-2", "item-3"])
    [checked] = run_json("check", ring, proof)
    assert (checked["valid"], checked["answer"]) == (True, "yes")
    for forged in proof.read_text().replace('"yes"', '"no"'), "{}", "":
        proof.write_text(forged)
        [checked] = run_json("check", ring, proof, code=1)
        assert (checked["valid"], checked["answer"]) == (False, None)


def test_least_reads_standard_input(ring):
    [least] = run_json("least", "-", input=ring.read_text())
    assert sorted(least["witness"]) == ["item-2", "item-3"]
    assert least["lower"] < 2.547947012075297 + 1e-14 and least["upper"] > 2.547947012075297 - 1e-14


def test_a_time_limit_exits_3_with_bounds(hard_ring):
    [solved] = run_json("solve", hard_ring, "--time-limit", 1, code=3)
    assert (solved["answer"], solved["witness"], solved["reason"]) == ("unknown", None, "time limit")
    assert solved["bounds"]["lower"] < solved["bounds"]["upper"]


@pytest.mark.parametrize("backend", ["cpsat", "milp", "dp"])
def test_ctrl_c_gives_unknown(hard_ring, tmp_path, backend):
    os.mkfifo(pipe := tmp_path / "pipe")
    arguments = [*COMMAND, "solve", pipe, "--backend", backend, "--json"]
    # A test runner in the background may have been told to ignore Ctrl-C.
    listen = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.default_int_handler)}
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, **listen) as process:
        pipe.write_text(hard_ring.read_text())
        time.sleep(2)
        process.send_signal(signal.SIGINT)
        solved = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, solved["answer"], solved["reason"]) == (3, "unknown", "interrupted")


def test_an_output_never_replaces_its_input(ring, tmp_path):
    before = ring.read_bytes()
    (alias := tmp_path / "alias.json").symlink_to(ring)
    assert run("solve", ring, "--certificate", alias).returncode == 2
    assert ring.read_bytes() == before
    for part, text in ("c", "5"), ("p", "6\n10\n"), ("w", "1\n2\n"):
        (tmp_path / f"k_{part}.txt").write_text(text)
    options = ["--problem", "regret", "--threshold", 1, "-o"]
    for name, output in ("k_c.txt", "k_c.txt"), ("k_c.txt", "k_w.txt"), ("k_c.txt#1", "k_c.txt"):
        assert "own input" in run("reduce", tmp_path / name, *options, tmp_path / output).stderr


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_or_a_closed_pipe_never_exits_0(ring):
    assert run("solve", ring, "--certificate", "/dev/full").returncode == 2
    closed, pipe = os.pipe()
    os.close(closed)
    with open("/dev/full", "w") as full:
        for output in full, pipe:
            done = subprocess.run([*COMMAND, "solve", ring], stdout=output, stderr=subprocess.PIPE, text=True)
            assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    os.close(pipe)


def test_names_stay_text_on_the_terminal(ring):
    hostile = ring.read_text().replace("item-2", r"\u001b[2J[bold]\n=1")
    assert r"\x1b[2J[bold]\n=1" in run("solve", "-", input=hostile).stdout


def test_version_lists_the_backends():
    lines = run("--version").stdout.splitlines()
    assert [line.split(":")[0] for line in lines[1:]] == ["backend cpsat", "backend milp", "backend dp"]


def test_every_help_has_an_example():
    commands = [get_command(build_app())]
    for command in commands:
        commands += getattr(command, "commands", {}).values()
        assert "Example" in command.help and "kpreduce " in command.help, command.name


def test_help_imports_nothing_heavy():
    imported = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True
    )
    packages = {line.split("|")[-1].strip() for line in imported.stderr.splitlines()}
    assert not packages & {"numpy", "flint", "numba", "ortools", "scipy", "networkx", "rich"}

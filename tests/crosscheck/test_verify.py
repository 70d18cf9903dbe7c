import itertools
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

from kpreduce import InputError, Knapsack, generate_knapsack, generate_problem, score, verify, write_model
from kpreduce.crosscheck.campaign.direct import direct_optimum
from kpreduce.knapsack.layout import ReadOptions
from tests.support import ROOT

SMALL = Knapsack((6, 10, 12), (1, 2, 3), 5)


def enumerated(knapsack):
    items = list(zip(knapsack.values, knapsack.weights, strict=True))
    subsets = (subset for size in range(len(items) + 1) for subset in itertools.combinations(items, size))
    return max(sum(v for v, _ in s) for s in subsets if sum(w for _, w in s) <= knapsack.capacity)


def test_knapsacks_in_memory_match_enumeration():
    huge = 10**5000
    knapsacks = [
        SMALL,
        Knapsack((4, 0, 7), (0, 0, 9), 0),
        Knapsack((5,), (3,), 2),
        Knapsack((huge, huge + 1, 3), (huge, huge + 1, 2), 2 * huge),
    ]
    campaign = verify(knapsacks, jobs=2)
    assert campaign.status == "agree"
    assert [result.optimum for result in campaign.results] == list(map(enumerated, knapsacks))
    assert [result.confirmed_by for result in campaign.results] == ["ortools"] * 3 + [None]
    # With an optimum of 0, the three problems with a hub are asked only at V = 1.
    assert [len(result.trials) for result in campaign.results] == [8, 8, 5, 8]


@pytest.mark.parametrize(("items", "data_range"), [(12, 10**16), (40, 1000), (40, 10**7)])
def test_each_method_of_the_second_opinion(items, data_range):
    knapsack = generate_knapsack("uncorrelated", items, data_range=min(data_range, 10**7), seed=3)
    factor = max(1, data_range // 10**7)
    knapsack = Knapsack(
        tuple(factor * value + 1 for value in knapsack.values),
        tuple(factor * weight + 1 for weight in knapsack.weights),
        factor * knapsack.capacity,
    )
    direct = direct_optimum(knapsack, None)
    assert (direct.confirmed_by, direct.faults) == ("ortools", ())


def test_a_wrong_stated_optimum_is_the_fault_of_its_file_and_is_reproduced():
    campaign = verify([replace(SMALL, stated_optimum=Fraction(stated)) for stated in (21, 22, 23)])
    assert [result.blamed for result in campaign.results] == [("file",), (), ("file",)]
    assert verify("disagreements", reproducers=None).tally() == "0 agree, 2 disagree, 0 unknown"


def test_a_problem_needs_a_backend_that_applies_and_something_to_compare_with():
    write_model(generate_problem("grid", 4), "grid.json", meta={})
    assert "in series" in verify("grid.json", backend="dp").results[0].detail
    assert verify("grid.json", certificates=False).status == "unknown"


def test_the_milp_solver_is_the_one_named():
    [result] = verify(SMALL, backend="milp", milp_solver="cbc").results
    assert (result.status, result.settings.milp_solver) == ("agree", "cbc")


@pytest.mark.parametrize("listed", [False, True])
def test_a_half_built_suite_does_not_pass(listed):
    shutil.copytree(ROOT / "instances" / "suite", "suite")
    manifest = json.loads(Path("suite/manifest.json").read_text())
    built, unbuilt = manifest["instances"][:2], manifest["instances"][2:]
    for entry in unbuilt:
        Path("suite", entry["file"]).unlink()
    left_out = [{"name": entry["name"], "status": "unknown", "reason": "stopped"} for entry in unbuilt]
    manifest |= {"instances": built, "left_out": left_out if listed else []}
    Path("suite/manifest.json").write_text(json.dumps(manifest))
    assert verify("suite").tally() == "2 agree, 0 disagree, 30 unknown"
    Path("a.csv").write_text("".join(f"{entry['name']},{entry['answer']}\n" for entry in built))
    scored = score("suite", answers="a.csv")
    assert (scored.count("correct"), scored.count("unknown")) == (2, 30)
    assert "not built" in scored.marks[-1].detail


@pytest.mark.parametrize(
    "options",
    [
        {"backend": "gurobi"},
        {"jobs": -1},
        {"time_limit": float("nan")},
        {"constants": "other"},
        {"backend": "all", "milp_solver": "no-such-solver"},
        {"backend": "dp", "milp_solver": "cbc"},
    ],
)
def test_bad_settings(options):
    with pytest.raises(InputError):
        verify(SMALL, **options)


def test_an_empty_folder_is_not_a_success():
    with pytest.raises(InputError, match="no knapsacks or problems"):
        verify(".")


def test_a_script_needs_no_main_guard():
    Path("script.py").write_text(
        "from kpreduce import verify\n"
        "print('once')\n"
        "print(verify(['knapPI_1_5_100_1', 'knapPI_1_5_100_2'], jobs=2).status)\n"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("once\nagree\n", "")


def test_a_published_name_does_not_ignore_a_capacity():
    [result] = verify("knapPI_1_50_1000_1", layout=ReadOptions(capacity=5)).results
    assert result.status == "error" and "--capacity is for files" in result.detail

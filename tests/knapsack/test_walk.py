import os

from kpreduce.knapsack.walk import find_instances

PLAIN = b"2 5\n6 1\n10 2\n"
TAKEN = {
    "a/cut": b"100 995\n94 48",
    "a/empty.txt": b"",
    "a/first-line-damaged": b"x y z!\n6 1\n10 2\n",
    "b/lost_p.txt": b"6\n10\n",
    "b/p01_c.txt": b"5\n",
    "latin.csv": "name,value,weight\nCafé,1,2\n".encode("latin-1"),
    "no-weights.csv": b"name,value\nTent,6\n",
    "set_w.txt": PLAIN,
    "wide.csv": "value,weight\n1,2\n".encode("utf-16"),
}
PASSED = {
    ".hidden": (PLAIN, "hidden"),
    "LICENSE": (b"2027\n", "documentation"),
    "b/lost_w.txt": (b"1\n2\n", "part of lost_c.txt"),
    "b/p01_p.txt": (b"6\n10\n", "part of p01_c.txt"),
    "b/p01_w.txt": (b"1\n2\n", "part of p01_c.txt"),
    "many.txt": (b"1\n4 2 19\n6 10 12 7\n1 2 3 4\n4 3 2 1\n5 6\n", "multidimensional"),
    "notes.txt": (b"Made for a test of the walk.\n", "no rows of items"),
    "optima.tsv": (b"path\tn\tcapacity\toptimum\na/cut\t100\t995\t9147\n", "no rows of items"),
    "optima.txt": (b"knapPI_1_50_1000_1 8373\n", "no rows of items"),
    "problem": (b'{\n "format": "kpreduce/1"}', "JSON"),
    "problem.json": (b"{}", ".json"),
}


def test_a_walk_takes_instances_even_if_damaged_and_lists_the_rest(tmp_path):
    for name, content in (TAKEN | {name: content for name, (content, _) in PASSED.items()}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    found = find_instances([tmp_path])
    assert found.files == tuple(str(tmp_path / name) for name in TAKEN)
    assert [path for path, _ in found.passed_over] == [str(tmp_path / name) for name in PASSED]
    for (_, reason), (_, expected) in zip(found.passed_over, PASSED.values(), strict=True):
        assert expected in reason


def test_named_files_are_always_taken_once_and_in_order(tmp_path):
    readme = tmp_path / "README.md"
    readme.write_text("Words.")
    found = find_instances(["missing.csv#2", tmp_path, readme, "-", readme])
    assert (found.files, found.passed_over) == (("missing.csv#2", str(readme), "-"), ())


def test_loops_and_pipes_do_not_hang_a_walk(tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "broken").symlink_to(tmp_path / "gone")
    os.mkfifo(tmp_path / "pipe")
    found = find_instances([tmp_path])
    assert found.files == (str(tmp_path / "broken"),)
    assert len(found.passed_over) == 2

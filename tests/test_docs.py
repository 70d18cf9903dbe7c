"""The examples in the README and the docs run, and print what they show.

A `pycon` block is a doctest. In a `console` block each `$ kpreduce` line must exit 0, and the lines under it must
appear in its output in order, where `...` and a time in seconds stand for anything.
"""

import doctest
import re
import shlex
import shutil

import pytest

from tests.support import ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_session(block):
    for entry in re.split(r"^\$ ", block.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        line, _, shown = entry.partition("\n")
        program, *arguments = shlex.split(line, comments=True)
        assert program in ("kpreduce", "scripts/run"), line
        done = run(*arguments)
        assert done.returncode == 0, (line, done.stderr)
        wanted = "...".join(["", *re.sub(r"\d+\.\d+ s\b", "...", shown).splitlines(), ""])
        assert doctest.OutputChecker().check_output(wanted, done.stdout + done.stderr, FLAGS), (
            line,
            done.stdout,
        )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "instances", tmp_path / "instances")
    monkeypatch.chdir(tmp_path)
    names, runner = {}, doctest.DocTestRunner(optionflags=FLAGS)
    for kind, block in re.findall(
        r"^```(console|pycon)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL
    ):
        if kind == "console":
            run_session(block)
        else:
            examples = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            assert not runner.run(examples, clear_globs=False).failed
            names = examples.globs


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)[^)]*\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []

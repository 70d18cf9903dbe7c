"""What tests share: the folders of sample files and of public data, and a way to run the command line."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
SHARED = ROOT.parent / "shared"
COMMAND = [sys.executable, "-m", "kpreduce"]
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the public data folder is absent")


def run(*arguments, **options):
    """Run the command line as a user would. No run may end in a traceback."""
    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False, **options)
    assert "Traceback" not in done.stderr, done.stderr
    # Which test comes first, and has to compile, is a matter of chance.
    done.stderr = re.sub(r"note: compiling.*\n", "", done.stderr)
    return done


def run_json(*arguments, code=0, **options):
    done = run(*arguments, "--json", **options)
    assert done.returncode == code, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]

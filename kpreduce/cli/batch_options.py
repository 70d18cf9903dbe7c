"""Options and exit codes of the commands that run many instances."""

from typing import Annotated

import typer

from kpreduce.cli.console import Exit

EXITS = {"agree": Exit.ANSWERED, "disagree": Exit.WRONG, "error": Exit.BAD_INPUT, "unknown": Exit.LIMIT}

Jobs = Annotated[
    int, typer.Option("--jobs", "-j", metavar="N", min=0, help="Worker processes; 0 is one per core.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster, and not on this machine.")
]

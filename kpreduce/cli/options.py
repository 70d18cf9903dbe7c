"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object per instance and nothing else.")]
Output = Annotated[Path, typer.Option("--output", "-o", help="The file to write; - is standard output.")]
TimeLimit = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", min=0, help="Give up after this long, with the bounds so far."),
]

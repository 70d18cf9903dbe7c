from pathlib import Path
from typing import Annotated

import typer

from kpreduce.cli.console import Exit, finish, say, say_json
from kpreduce.cli.options import Json, TimeLimit

app = typer.Typer()


@app.command("check")
def command(
    file: Annotated[Path, typer.Argument(help="The problem file.")],
    certificate: Annotated[Path, typer.Argument(help="What `solve --certificate` wrote.")],
    time_limit: TimeLimit = None,
    json: Json = False,
) -> None:
    """Validate a certificate against its problem, with no solver.

    \b
    Example:
      kpreduce check ring.json proof.json
    """
    from kpreduce.checker.check import check
    from kpreduce.problems.certificates import read_certificate
    from kpreduce.problems.reader import read_problem

    result = check(read_problem(file), read_certificate(certificate), time_limit=time_limit)
    if json:
        say_json(
            {"instance": str(file), "valid": result.valid, "answer": result.answer, "reason": result.reason}
        )
    else:
        say(f"valid: the answer is {result.answer}" if result.valid else f"invalid: {result.reason}")
    finish(Exit.ANSWERED if result.valid else Exit.WRONG)

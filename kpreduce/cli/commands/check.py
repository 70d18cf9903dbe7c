"""``kpreduce check``: validate a certificate, with no search."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kpreduce.cli.console import Exit, finish, outward, say, say_json
from kpreduce.cli.model_input import ModelOptions
from kpreduce.cli.options import Json, TimeLimit
from kpreduce.cli.time_budget import TimeBudget

if TYPE_CHECKING:
    from kpreduce.checker.check import CheckResult

app = typer.Typer()


@app.command("check")
def command(
    source: Annotated[
        str, typer.Argument(metavar="MODEL", help="The problem file, or the model as `bound` was given it.")
    ],
    certificate: Annotated[
        Path, typer.Argument(help="What --certificate of solve, bound or informative wrote.")
    ],
    measure: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Also require that the certificate is about the measure in this file."
        ),
    ] = None,
    *,
    reading: ModelOptions,
    time_limit: TimeLimit = None,
    as_json: Json = False,
) -> None:
    """Validate a certificate against its problem or model, with no solver.

    \b
    Example:
      kpreduce check ring.json proof.json
      kpreduce check example:riverswim proof.json
    """
    from kpreduce.checker.check import CheckResult, check
    from kpreduce.errors import located
    from kpreduce.problems.certificates import read_certificate

    budget = TimeBudget(time_limit)
    with budget.enforced():
        document = reading.load(source)
        evidence = read_certificate(certificate)
    claims = evidence if isinstance(evidence, dict) else {}
    is_bracket = claims.get("problem") in ("bound", "informative")
    with located(source):
        # A model that asks no question is the right one only for a bracket.
        model = document if is_bracket or not claims else document.problem()
    with budget.enforced("checking"):
        result = check(model, evidence, time_limit=budget.left())
    if result.valid and measure:
        from kpreduce.bound.inputs import is_measure, read_measure

        if not is_measure(claims.get("measure"), read_measure(measure, document.mdp), document.mdp):
            result = CheckResult(False, reason=f"the certificate is not about the measure in {measure}")
    if as_json:
        record = {"instance": source, "valid": result.valid, "answer": result.answer, "reason": result.reason}
        if is_bracket:
            setting = {key: claims[key] if result.valid else None for key in ("space", "navigation")}
            record |= {**outward(result.lower, result.upper), **setting}
        say_json(record)
    elif not result.valid:
        say(f"invalid: {result.reason}")
    elif is_bracket:
        say(f"valid: {_bracket(result)}")
        say(f"space  {claims['space']}{'' if claims['navigation'] else ', without navigation constraints'}")
    else:
        say(f"valid: the answer is {result.answer}")
    finish(Exit.ANSWERED if result.valid else Exit.WRONG)


def _bracket(result: "CheckResult") -> str:
    from kpreduce.bound.text import bracket_text

    if result.lower is None:
        return f"the answer is {result.answer}, since no model of this space is confusing"
    if result.answer is None:
        return bracket_text("K(M)", result.lower, result.upper)
    information = bracket_text("least information", result.lower, result.upper)
    return f"the answer is {result.answer} for the certificate's measure; {information}"

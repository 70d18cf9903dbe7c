from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kpreduce.cli.console import Exit, finish, note, outward, say, say_json
from kpreduce.cli.options import BackendOption, Json, TimeLimit
from kpreduce.problems.kinds import Answer, Backend

if TYPE_CHECKING:
    from kpreduce.problems.answers import Solution

app = typer.Typer()


@app.command("solve")
def command(
    file: Annotated[Path, typer.Argument(help="A problem file; - is standard input.")],
    backend: BackendOption = Backend.AUTO,
    certificate: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write the evidence that `check` validates.")
    ] = None,
    time_limit: TimeLimit = None,
    json: Json = False,
) -> None:
    """Answer confusing-model, confusing-model-star, regret or membership exactly.

    \b
    Example:
      kpreduce solve ring.json --backend cpsat --certificate proof.json
    """
    from kpreduce.errors import located
    from kpreduce.files import refuse_overwrite
    from kpreduce.problems.answers import Solution
    from kpreduce.problems.certificates import write_certificate
    from kpreduce.problems.reader import read_problem
    from kpreduce.solvers.solve import solve

    if certificate is not None:
        refuse_overwrite(certificate, [file])
    try:
        problem = read_problem(file)
        with located(file):
            solution = solve(problem, backend=backend, time_limit=time_limit, certify=certificate is not None)
    except KeyboardInterrupt:
        solution = Solution(Answer.UNKNOWN, backend, reason="interrupted")
    try:
        if certificate is not None and solution.certificate is not None:
            write_certificate(solution.certificate, certificate)
        elif certificate is not None:
            note(f"{certificate} was not written: an unknown answer has no certificate")
    finally:
        # An answer that took long to find is worth having even if its certificate cannot be saved.
        if json:
            say_json({"instance": str(file), "backend": backend, **_record(solution)})
        else:
            _describe(solution, backend)
    finish(Exit.LIMIT if solution.answer is Answer.UNKNOWN else Exit.ANSWERED)


def _record(solution: "Solution") -> dict[str, object]:
    from kpreduce.exact.numbers import exact_text

    bounds, measure = solution.bounds, solution.measure
    return {
        "answer": solution.answer,
        "witness": solution.witness,
        "engine": solution.engine,
        "solver_status": solution.solver_status,
        "reason": solution.reason,
        "bounds": bounds and {"quantity": bounds.quantity, **outward(bounds.lower, bounds.upper)},
        "measure": measure
        and {s: {a: exact_text(mass) for a, mass in row.items()} for s, row in measure.items()},
        "members": solution.members,
    }


def _describe(solution: "Solution", backend: Backend) -> None:
    say(solution.answer)
    if solution.reason:
        say(f"reason: {solution.reason}")
    if solution.witness is not None:
        say(f"witness: {', '.join(solution.witness) or 'the reference model'}")
    for member in solution.members:
        say(f"binding member: {', '.join(member)}")
    if solution.bounds:
        quantity, lower, upper = solution.bounds
        known = [
            f"{side} bound {value}" for side, value in outward(lower, upper).items() if value is not None
        ]
        say(f"{quantity}: {', '.join(known)}")
    said = (
        f" ({backend}: {solution.solver_status})"
        if solution.solver_status and solution.engine != backend
        else ""
    )
    say(f"engine: {solution.engine}{said}")

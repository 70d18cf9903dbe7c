from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kpreduce.cli.console import Exit, finish, note, outward, say, say_json
from kpreduce.cli.options import BackendOption, Json, MilpSolverOption, NoCertificates, TimeLimit
from kpreduce.cli.time_budget import TimeBudget
from kpreduce.problems.kinds import Answer, Backend

if TYPE_CHECKING:
    from kpreduce.problems.answers import Solution

app = typer.Typer()


@app.command("solve")
def command(
    file: Annotated[Path, typer.Argument(help="A problem file; - is standard input.")],
    backend: BackendOption = Backend.AUTO,
    milp_solver: MilpSolverOption = None,
    certificate: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write the evidence that `check` validates.")
    ] = None,
    no_certificates: NoCertificates = False,
    time_limit: TimeLimit = None,
    json: Json = False,
) -> None:
    """Answer confusing-model, confusing-model-star, regret or membership exactly.

    The backend reaches a verdict, and the independent checker accepts a certificate before the answer is given.

    \b
    Example:
      kpreduce solve ring.json --backend cpsat --certificate proof.json
    """
    from kpreduce.errors import InputError, LimitReached, Stop, located
    from kpreduce.files import refuse_overwrite
    from kpreduce.problems.certificates import write_certificate
    from kpreduce.problems.reader import read_problem
    from kpreduce.solvers.decision import stopped_by
    from kpreduce.solvers.solve import solve

    if certificate is not None:
        if no_certificates:
            raise InputError("--certificate asks for what --no-certificates leaves out")
        refuse_overwrite(certificate, [file])
    budget = TimeBudget(time_limit)
    try:
        with budget.enforced():
            problem = read_problem(file)
        with located(file):
            solution = solve(
                problem,
                backend=backend,
                milp_solver=milp_solver,
                time_limit=budget.left(),
                certify=not no_certificates,
            )
    except LimitReached as limit:
        solution = stopped_by(limit, backend)
    except KeyboardInterrupt:
        solution = stopped_by(LimitReached(Stop.INTERRUPTED), backend)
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
    if solution.backend_wrong or solution.rejected:
        finish(Exit.WRONG)
    finish(Exit.LIMIT if solution.answer is Answer.UNKNOWN else Exit.ANSWERED)


def _record(solution: "Solution") -> dict[str, object]:
    from kpreduce.problems.certificates import plain

    bounds = solution.bounds
    return {
        "answer": solution.answer,
        "verdict": solution.verdict,
        "checked": solution.checked,
        "backend_wrong": solution.backend_wrong,
        "witness": solution.witness,
        "engine": solution.engine,
        "solver_status": solution.solver_status,
        "reason": solution.reason,
        "bounds": bounds and {"quantity": bounds.quantity, **outward(bounds.lower, bounds.upper)},
        "measure": plain(solution.measure),
        "members": solution.members,
        "seconds": round(solution.seconds, 6),
        "certifying_seconds": round(solution.certifying_seconds, 6),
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
    say(f"engine: {solution.engine}")
    if backend is not Backend.AUTO or solution.verdict is not solution.answer:
        say(f"verdict of {backend}: {solution.verdict}")
    if solution.backend_wrong:
        say(f"{backend} was wrong: the checker accepted a certificate of {solution.answer}")
    elif solution.checked:
        say("checked: the independent checker accepted the certificate")
    elif solution.answer is not Answer.UNKNOWN:
        say("not checked: this is the backend's word alone")

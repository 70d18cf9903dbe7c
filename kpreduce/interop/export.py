"""Writing a problem for integer programming solvers, or one of its MDPs for other tools."""

from collections.abc import Iterable
from dataclasses import dataclass

from kpreduce.errors import InputError, quoted
from kpreduce.files import PathLike, write_text
from kpreduce.interop.model_export import MODEL_FORMATS, export_model
from kpreduce.interop.programmes.build import build_programme
from kpreduce.interop.programmes.lp import lp_lines
from kpreduce.interop.programmes.mps import mps_lines
from kpreduce.interop.programmes.opb import opb_lines
from kpreduce.limits import Deadline, interruptible, paused_collector
from kpreduce.mdp.model import MDP
from kpreduce.problems.family import Family
from kpreduce.problems.kinds import Answer
from kpreduce.problems.questions import Problem

_WRITERS = {"lp": lp_lines, "mps": mps_lines, "opb": opb_lines}
PROGRAMME_FORMATS = tuple(_WRITERS)


@dataclass(frozen=True)
class Export:
    """What was written: ``model`` is compact, textbook or settled for a programme, else reference or member.

    ``feasible_means`` is the problem's answer if the programme has a solution; if it has none, the answer is the
    other one. Every solution is a witness. If ``equivalent``, every witness is a solution too; otherwise rows
    were rounded, by a margin that is proved to keep the answer.
    """

    format: str
    model: str
    feasible_means: Answer | None = None
    equivalent: bool = True
    variables: int | None = None
    rows: int | None = None


def export(
    model: Problem | Family | MDP,
    format: str,
    path: PathLike,
    *,
    textbook: bool = False,
    member: Iterable[str] | None = None,
    time_limit: float | None = None,
) -> Export:
    """Write a problem as ``lp``, ``mps`` or ``opb``, or an MDP as ``drn``, ``prism``, ``npz`` or ``dot``.

    ``textbook`` asks for the occupation-measure MILP even where a compact model exists. ``member`` names the
    alternatives of the MDP to write in place of the reference model. Nothing is written if the format cannot keep
    the answer (`NotExportable`), or if ``time_limit`` passes before that is proved (`LimitReached`).
    """
    check_request(format, textbook=textbook, member=member is not None)
    if format in MODEL_FORMATS:
        export_model(_chosen_mdp(model, member), format, path)
        return Export(format, "reference" if member is None else "member")
    if not isinstance(model, Problem):
        raise InputError(f"{format} holds a question, so it needs a problem, not only an MDP or a family")
    with interruptible(), paused_collector():
        built = build_programme(
            model, Deadline(time_limit), textbook=textbook, pseudo_boolean=format == "opb"
        )
    programme = built.programme
    write_text(path, "\n".join(_WRITERS[format](programme)) + "\n")
    sizes = len(programme.variables), len(programme.rows)
    return Export(format, built.kind, built.feasible_means, built.equivalent, *sizes)


def check_request(format: str, *, textbook: bool, member: bool) -> None:
    """Raise unless the format is known and takes these options."""
    if format in MODEL_FORMATS:
        if textbook:
            raise InputError(f"the textbook model is for lp and mps, not for {format}")
    elif format not in PROGRAMME_FORMATS:
        known = ", ".join(PROGRAMME_FORMATS + MODEL_FORMATS)
        raise InputError(f"the format is one of {known}, not {quoted(format)}")
    elif member:
        raise InputError(f"{format} holds the whole family; a member is for {', '.join(MODEL_FORMATS)}")


def _chosen_mdp(model: Problem | Family | MDP, member: Iterable[str] | None) -> MDP:
    names = [member] if isinstance(member, str) else list(member or ())
    if isinstance(model, MDP):
        if names:
            raise InputError(f"there is no alternative {quoted(names[0])}")
        return model
    family = model.family if isinstance(model, Problem) else model
    return family.reference if member is None else family.member(names)

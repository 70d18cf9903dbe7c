"""What paths stand for: knapsack files, problem files, suites and published names."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from kpreduce.crosscheck.campaign.instances import Instance, WrittenKnapsack, WrittenProblem
from kpreduce.crosscheck.manifest import MANIFEST_NAME, SUITE_FORMAT, Entry, Suite, read_suite
from kpreduce.errors import InputError
from kpreduce.files import PathLike, read_text
from kpreduce.knapsack.generate import PUBLISHED_NAME, published_knapsack
from kpreduce.knapsack.layout import ReadOptions
from kpreduce.knapsack.model import Knapsack
from kpreduce.knapsack.read import read_knapsacks
from kpreduce.knapsack.walk import PassedOver, find_instances
from kpreduce.problems.reader import FORMAT
from kpreduce.workers.records import checksum


class NotBuilt(InputError):
    """An instance that a suite should hold was never made."""


class Source(NamedTuple):
    """``load`` reads the instances, or raises `InputError`."""

    name: str
    load: Callable[[], Sequence[Instance]]
    is_knapsack: bool = False


@dataclass(frozen=True)
class Sources:
    taken: tuple[Source, ...]
    passed_over: tuple[PassedOver, ...]


def find_sources(paths: Iterable[PathLike], layout: ReadOptions) -> Sources:
    """In the order given; within a folder, knapsack files come first, then suites and other problem files."""
    taken: dict[str, Source] = {}
    passed_over: list[PassedOver] = []
    in_suites: set[str] = set()
    for path in paths:
        found = find_instances([path], layout)
        # Manifests go first, since they claim other files.
        others = sorted(found.passed_over, key=lambda passed: os.path.basename(passed.path) != MANIFEST_NAME)
        knapsacks_or_named = [(file, None) for file in found.files]
        for file, reason in *knapsacks_or_named, *others:
            if os.path.abspath(file) in in_suites:
                continue
            text = _json_text(file, named=reason is None)
            is_problem = bool(text) if reason is None else _asks_a_question(text)
            if f'"{SUITE_FORMAT}"' in text:
                sources = _manifest_sources(file, in_suites)
            elif is_problem:
                sources = [Source(file, partial(_problem_file, file))]
            elif reason is None:
                sources = [Source(file, partial(_knapsacks, file, layout), is_knapsack=True)]
            else:
                passed_over.append(PassedOver(file, "JSON, but not a problem file" if text else reason))
                continue
            taken |= {os.path.abspath(source.name): source for source in sources}
    left = {passed.path: passed for passed in passed_over if os.path.abspath(passed.path) not in taken}
    return Sources(tuple(taken.values()), tuple(left.values()))


def _json_text(file: str, named: bool) -> str:
    """The text of a file that holds a JSON object; empty for any other. A pipe is left unread."""
    name = os.path.basename(file).lower()
    if os.path.isfile(file) and (named or (name.endswith(".json") and not name.startswith("."))):
        with suppress(InputError):
            text = read_text(file)
            return text if text.lstrip().startswith("{") else ""
    return ""


def _asks_a_question(text: str) -> bool:
    """A file that was cut short is taken too, so that reading it reports the fault."""
    return f'"{FORMAT}"' in text and ('"problem"' in text or not text.rstrip().endswith("}"))


def _manifest_sources(manifest: str, in_suites: set[str]) -> list[Source]:
    try:
        suite = read_suite(manifest)
    except InputError as error:
        return [Source(manifest, partial(_refuse, error))]
    for entry in suite.manifest.instances:
        in_suites.update(os.path.abspath(suite.folder / file) for file in entry.checksums())
    return suite_sources(suite, by_path=True)


def suite_sources(
    suite: Suite,
    *,
    by_path: bool,
    complete: Callable[[Instance, Entry], Instance] = lambda instance, _: instance,
) -> list[Source]:
    """A source for every instance that the suite should hold, so that a half-built suite cannot pass.

    Each is named by its problem's path, or else as in the manifest. ``complete`` may add to an instance.
    """

    def planned(name: str) -> str:
        return str(suite.folder / "problems" / f"{name}.json") if by_path else name

    def load(entry: Entry, name: str) -> list[Instance]:
        problem = WrittenProblem(name, suite.problem_text(entry), entry.answer, suite.certificate_text(entry))
        return [complete(Instance(problem=problem, planned_as=planned(entry.plan_name)), entry)]

    sources = {}
    for entry in suite.manifest.instances:
        name = str(suite.path(entry)) if by_path else entry.name
        sources[entry.name] = Source(name, partial(load, entry, name))
    for omission in suite.missing():
        if listed := sources.get(omission.name):
            sources[omission.name] = Source(listed.name, partial(_refuse, InputError(omission.reason)))
        else:
            error = NotBuilt(f"not built ({omission.reason}); run kpreduce suite again to finish the suite")
            sources[omission.name] = Source(planned(omission.name), partial(_refuse, error))
    return list(sources.values())


def _refuse(error: InputError) -> list[Instance]:
    raise error


def _problem_file(file: str) -> list[Instance]:
    return [Instance(problem=WrittenProblem(file, read_text(file)))]


def in_memory(knapsack: Knapsack) -> Source:
    return Source(
        knapsack.name, lambda: [Instance(WrittenKnapsack.of(knapsack), knapsack.reading)], is_knapsack=True
    )


def _knapsacks(path: str, layout: ReadOptions) -> list[Instance]:
    if PUBLISHED_NAME.fullmatch(path) and not os.path.lexists(path):
        if layout.capacity is not None:
            raise InputError(
                f"{path}: --capacity is for files; write one with kpreduce generate {path} -o FILE"
            )
        return [Instance(WrittenKnapsack.of(published_knapsack(path)))]
    knapsacks = read_knapsacks(path, layout)
    file = path if os.path.lexists(path) else path.rpartition("#")[0]
    digest = checksum(read_text(file)) if os.path.isfile(file) else None
    return [Instance(WrittenKnapsack.of(knapsack, digest), knapsack.reading) for knapsack in knapsacks]

"""Certificate files."""

import json
from collections.abc import Mapping
from typing import Any

from flint import fmpq

from kpreduce.errors import located
from kpreduce.exact.numbers import exact_text
from kpreduce.files import PathLike, parse_json, read_text, write_text
from kpreduce.limits import paused_collector

CERTIFICATE_FORMAT = "kpreduce-certificate/1"
_LARGEST_PLAIN = 2**53
_SEQUENCES = (list, tuple)


def plain(evidence: Any) -> Any:
    """JSON data, with fractions and the integers that a float cannot hold written as strings."""
    if type(evidence) is fmpq:
        return str(evidence)
    if type(evidence) is int:
        return evidence if -_LARGEST_PLAIN < evidence < _LARGEST_PLAIN else exact_text(evidence)
    if isinstance(evidence, _SEQUENCES):
        return list(map(plain, evidence))
    if isinstance(evidence, dict):
        return {key: plain(value) for key, value in evidence.items()}
    return evidence if evidence is None or isinstance(evidence, str | bool) else exact_text(evidence)


def write_certificate(certificate: Mapping[str, Any], path: PathLike) -> None:
    """Write a certificate as JSON.

    Args:
        certificate: The ``certificate`` of a `Solution`, or of a bound.
        path: The file to write, whole or not at all; ``-`` is standard output.

    Raises:
        OutputError: If the file cannot be written.

    Example:
        >>> from kpreduce import Knapsack, reduce, solve, write_certificate
        >>> ring = reduce(Knapsack.of([6, 10, 12], [1, 2, 3], 5), "regret", 23)
        >>> write_certificate(solve(ring).certificate, "proof.json")
    """
    write_text(path, json.dumps(certificate, separators=(",", ":")) + "\n")


def read_certificate(path: PathLike) -> Any:
    """Read a certificate. Nothing is validated until it is given to `check`.

    Args:
        path: The file to read; ``-`` is standard input.

    Returns:
        The file's JSON data, or None if the file is empty.

    Raises:
        InputError: If the file cannot be read, or is not JSON.

    Example:
        >>> from kpreduce import Knapsack, check, read_certificate, reduce, solve, write_certificate
        >>> ring = reduce(Knapsack.of([6, 10, 12], [1, 2, 3], 5), "regret", 23)
        >>> write_certificate(solve(ring).certificate, "proof.json")
        >>> check(ring, read_certificate("proof.json")).answer
        'yes'
    """
    text = read_text(path)
    with located(path), paused_collector():
        return parse_json(text) if text.strip() else None

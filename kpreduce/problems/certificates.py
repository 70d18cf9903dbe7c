"""Certificate files."""

import json
from collections.abc import Mapping
from typing import Any

from kpreduce.errors import located
from kpreduce.exact.numbers import exact_text
from kpreduce.files import PathLike, parse_json, read_text, write_text
from kpreduce.limits import paused_collector

CERTIFICATE_FORMAT = "kpreduce-certificate/1"
_LARGEST_PLAIN = 2**53


def plain(evidence: Any) -> Any:
    """JSON data, with fractions and the integers that a float cannot hold written as strings."""
    if type(evidence) is int:
        return evidence if -_LARGEST_PLAIN < evidence < _LARGEST_PLAIN else exact_text(evidence)
    if isinstance(evidence, list | tuple):
        return [plain(entry) for entry in evidence]
    if isinstance(evidence, dict):
        return {key: plain(value) for key, value in evidence.items()}
    return evidence if evidence is None or isinstance(evidence, str | bool) else exact_text(evidence)


def write_certificate(certificate: Mapping[str, Any], path: PathLike) -> None:
    write_text(path, json.dumps(certificate, separators=(",", ":")) + "\n")


def read_certificate(path: PathLike) -> Any:
    text = read_text(path)
    with located(path), paused_collector():
        return parse_json(text) if text.strip() else None

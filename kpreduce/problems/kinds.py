"""The names of questions, answers and backends. This module is light enough for ``--help`` to import."""

from enum import StrEnum
from typing import Self

from kpreduce.errors import InputError, quoted


class Choice(StrEnum):
    """A fixed set of words, each of which equals and prints as its plain string."""

    __repr__ = str.__repr__

    @classmethod
    def _missing_(cls, value: object) -> Self:
        raise InputError(f"{quoted(value)} is not one of {', '.join(cls)}")


class Question(Choice):
    # Is there a member with information < α and optimal gain > β?
    CONFUSING_MODEL = "confusing-model"
    # The same, among confusing members.
    CONFUSING_MODEL_STAR = "confusing-model-star"
    # Is K(M) ≤ ρ?
    REGRET = "regret"
    # Is the measure invariant in M/X★, of cost ≤ ρ, and of information ≥ 1 for every confusing member?
    MEMBERSHIP = "membership"


class Answer(Choice):
    YES = "yes"
    NO = "no"
    UNKNOWN = "unknown"


class Backend(Choice):
    AUTO = "auto"
    CPSAT = "cpsat"
    MILP = "milp"
    DP = "dp"


class Constants(Choice):
    CORRECTED = "corrected"
    PRINTED = "printed"

"""The names of model spaces and of the ways a search ends. Light enough for ``--help`` to import."""

from kpreduce.problems.kinds import Choice

# A search that is given neither a gap nor a time limit ends after this long.
DEFAULT_SECONDS = 120


class Space(Choice):
    # The alternatives that the model lists.
    FAMILY = "family"
    # Bernoulli and Gaussian means move; the kernel is known.
    REWARDS = "rewards"
    # Rows move too, within their supports.
    SUPPORT = "support"
    # Rows may also gain next states.
    ALL = "all"


class Stop(Choice):
    CLOSED = "gap closed"
    # Rows move, no closed form holds, and the local search finds nothing more.
    EXHAUSTED = "search exhausted"
    TIME = "time limit"
    INTERRUPTED = "interrupted"
    PRECISION = "precision limit"
    SIZE = "size limit"

    @classmethod
    def of(cls, reason: object) -> "Stop":
        """The stop that a limit's message names; None is no limit at all."""
        if reason is None:
            return cls.CLOSED
        return next((stop for stop in cls if stop == str(reason)), cls.SIZE)

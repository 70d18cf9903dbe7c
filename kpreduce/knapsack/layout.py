"""What a user can say about a knapsack file that the file does not say itself."""

from dataclasses import dataclass

from kpreduce.exact.numbers import Number


@dataclass(frozen=True)
class ReadOptions:
    instance: int | str | None = None
    capacity: Number | None = None
    weight_first: bool = False

"""What every environment refuses."""

from operator import index
from typing import SupportsIndex

from kpreduce.errors import InputError, quoted


def checked_action(action: SupportsIndex, actions: int) -> int:
    try:
        if 0 <= (number := index(action)) < actions:
            return number
    except TypeError:
        pass
    raise InputError(f"an action is a whole number from 0 to {actions - 1}, not {quoted(action)}")


def refuse_rendering(render_mode: str | None) -> None:
    if render_mode is not None:
        raise InputError(f"these environments draw nothing, so render_mode cannot be {quoted(render_mode)}")

"""Making matplotlib figures without pyplot or a display, and saving them whole."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from kpreduce.errors import InputError, require_extra
from kpreduce.files import STANDARD_STREAM, PathLike, whole_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DOTS_PER_INCH = 150
_LONGEST_SIDE_IN_DOTS = 6000


def new_figure(width: float, height: float) -> "Figure":
    """An empty figure, sized in inches. Raises unless the ``plot`` extra is installed."""
    require_extra("matplotlib", "plot")
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height))


def picture_format(path: PathLike) -> str:
    """``svg`` or ``png``, by the file's ending. Standard output gets SVG."""
    ending = "svg" if str(path) == STANDARD_STREAM else Path(path).suffix.lower().removeprefix(".")
    if ending not in ("svg", "png"):
        raise InputError(f"{path}: a picture's name ends in .svg or .png")
    return ending


@contextmanager
def missing_glyphs_ignored() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def save_figure(figure: "Figure", path: PathLike) -> None:
    """Write a figure as SVG or PNG. Equal figures give equal bytes, and text in an SVG stays text."""
    from matplotlib import rc_context

    ending = picture_format(path)
    # An SVG's viewer brings its own fonts.
    glyphs = missing_glyphs_ignored() if ending == "svg" else nullcontext()
    with glyphs, rc_context({"svg.fonttype": "none", "svg.hashsalt": "kpreduce"}), whole_file(path) as stream:
        figure.savefig(
            stream,
            format=ending,
            dpi=min(_DOTS_PER_INCH, _LONGEST_SIDE_IN_DOTS / max(figure.get_size_inches())),
            bbox_inches="tight",
            metadata={"Date": None} if ending == "svg" else None,
        )

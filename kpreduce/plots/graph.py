"""A picture of an MDP or a family, with a witness or an exploration measure on it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from kpreduce.errors import InputError, located
from kpreduce.exact.numbers import Number
from kpreduce.files import PathLike
from kpreduce.mdp.model import MDP
from kpreduce.plots.figures import missing_glyphs_ignored, new_figure, picture_format, save_figure
from kpreduce.plots.graph_layout import Points, lay_out
from kpreduce.plots.graph_scene import Link, Node, Play, build_scene
from kpreduce.problems.family import Family

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_STATES, MOST_PAIRS, MOST_TRANSITIONS, MOST_ACTIONS = 120, 300, 600, 24

_INK, _GREY, _OPTIMAL, _WITNESS, _MEASURE = "#1a1a1a", "#7d848c", "#00795a", "#c84b00", "#2b6cd4"
_STATE_FILL, _WITNESS_FILL = "#e9ecef", "#ffe4cc"
_TITLE_POINTS, _TEXT_POINTS = 11, 9.5
_LINE_HEIGHT = 0.175
_PLAIN_TEXT: dict[str, Any] = {"ha": "center", "va": "center", "parse_math": False, "usetex": False}


def draw(
    model: MDP | Family,
    path: PathLike,
    *,
    witness: Iterable[str] = (),
    measure: Mapping[str, Mapping[str, Number]] | None = None,
) -> None:
    """Draw the states, actions, mean rewards and transitions as SVG or PNG, by the ending of ``path``.

    The optimal pairs of the reference model are green. ``witness`` names the alternatives of a member,
    whose changes are shown in orange. ``measure`` gives a mass by state, then action, shown in blue.
    """
    picture_format(path)
    mdp, offered = (model.reference, model.alternatives) if isinstance(model, Family) else (model, ())
    names = [witness] if isinstance(witness, str) else list(witness)
    with located("witness"):
        if names and not offered:
            raise InputError("this model has no alternatives")
        taken = [offered[n] for n in model.numbers(names)] if names and isinstance(model, Family) else []
    with located("measure"):
        masses = mdp.pair_values(measure or {})
    _check_size(mdp.changed(alternative[1:] for alternative in taken))
    figure = new_figure(1, 1)
    nodes, links = build_scene(mdp, offered, taken, masses)
    halves = np.array([_half_size(node) for node in nodes])
    label_halves = np.array([(_text_width(link.label) / 2 + 0.03, 0.09) for link in links])
    layout = lay_out(nodes, links, halves, label_halves)
    middles = [(curve[0] + 2 * curve[1] + curve[2]) / 4 for curve in layout.curves]
    extent = np.vstack([layout.centres - halves, layout.centres + halves, *middles, *layout.labels])
    low, high = extent.min(axis=0) - 0.2, extent.max(axis=0) + 0.2
    figure.set_size_inches(*(high - low))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set_axis_off()
    for link, curve, spot in zip(links, layout.curves, layout.labels, strict=True):
        _draw_link(axes, link, curve, spot)
    for node, centre, half in zip(nodes, layout.centres, halves, strict=True):
        _draw_node(axes, node, centre, half)
    _draw_legend(axes, nodes, (high - low)[0])
    save_figure(figure, path)


def _check_size(mdp: MDP) -> None:
    for count, most, kind in (
        (len(mdp.states), MOST_STATES, "states"),
        (len(mdp.rows), MOST_PAIRS, "state-action pairs"),
        (sum(map(len, mdp.rows)), MOST_TRANSITIONS, "transitions"),
        (max(map(len, mdp.pairs_at)), MOST_ACTIONS, "actions at one state"),
    ):
        if count > most:
            raise InputError(f"{count:,} {kind} are too many to draw (the limit is {most}); export it as dot")


def _text_width(text: str, *, title: bool = False) -> float:
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import TextToPath

    font = FontProperties(size=_TITLE_POINTS, weight="bold") if title else FontProperties(size=_TEXT_POINTS)
    with missing_glyphs_ignored():
        return TextToPath().get_text_width_height_descent(text, font, ismath=False)[0] / 72


def _half_size(node: Node) -> tuple[float, float]:
    width = max([_text_width(node.title, title=True), *map(_text_width, node.lines)])
    height = _LINE_HEIGHT * (1 + len(node.lines))
    if node.owner is None:
        return max(width / 2 + 0.13, 0.25), max(height / 2 + 0.08, 0.25)
    return width / 2 + 0.07, height / 2 + 0.05


def _colour(play: Play) -> str:
    return _WITNESS if play.taken else _OPTIMAL if play.optimal else _MEASURE if play.share else _GREY


def _draw_link(axes: "Axes", link: Link, curve: Points, spot: Points) -> None:
    from matplotlib.patches import FancyArrowPatch
    from matplotlib.path import Path

    colour = _colour(link.play)
    axes.add_artist(
        FancyArrowPatch(
            path=Path(curve, [Path.MOVETO, Path.CURVE3, Path.CURVE3]),
            arrowstyle="-" if link.stem else "-|>",
            mutation_scale=14,
            color=colour,
            linewidth=(1 if colour == _GREY else 1.5) + 1.8 * link.play.share,
            zorder=1,
        )
    )
    if link.label:
        backing = {"boxstyle": "round,pad=0.12", "facecolor": "white", "edgecolor": "none"}
        ink = _INK if colour == _GREY else colour
        x, y = spot
        axes.text(x, y, link.label, size=_TEXT_POINTS, color=ink, bbox=backing, zorder=2, **_PLAIN_TEXT)


def _draw_node(axes: "Axes", node: Node, centre: Points, half: Points) -> None:
    from matplotlib.colors import to_rgb
    from matplotlib.patches import FancyBboxPatch

    play, is_state = node.play, node.owner is None
    fill: Any = _WITNESS_FILL if play.taken else _STATE_FILL if is_state else "white"
    if play.share and not play.taken:
        fill = 1 - (0.1 + 0.35 * play.share) * (1 - np.array(to_rgb(_MEASURE)))
    axes.add_artist(
        FancyBboxPatch(
            (centre[0] - half[0], centre[1] - half[1]),
            2 * half[0],
            2 * half[1],
            boxstyle=f"round,pad=0,rounding_size={0.17 if is_state else 0.01}",
            facecolor=fill,
            edgecolor=_INK if is_state and not node.lines else _colour(play),
            linewidth=1.6 if is_state or play.optimal or play.taken else 1,
            linestyle="--" if play.offered and not play.taken else "-",
            zorder=3,
        )
    )
    for row, line in enumerate([node.title, *node.lines]):
        height = centre[1] + _LINE_HEIGHT * (len(node.lines) / 2 - row) - 0.005
        size, weight = _TEXT_POINTS if row else _TITLE_POINTS, "bold" if is_state and not row else "normal"
        axes.text(centre[0], height, line, size=size, weight=weight, color=_INK, zorder=4, **_PLAIN_TEXT)


def _draw_legend(axes: "Axes", nodes: Sequence[Node], width: float) -> None:
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    plays = [node.play for node in nodes]
    offers = any(play.offered and not play.taken for play in plays)
    keys = [
        (True, Patch(facecolor=_STATE_FILL, edgecolor=_INK, label="state")),
        (True, Patch(facecolor="white", edgecolor=_GREY, label="action; r is its mean reward")),
        (True, Line2D([], [], color=_OPTIMAL, label="optimal pair")),
        (offers, Line2D([], [], color=_GREY, ls="--", label="has alternatives")),
        (any(p.taken for p in plays), Line2D([], [], color=_WITNESS, label="reference → witness")),
        (any(p.share for p in plays), Line2D([], [], color=_MEASURE, linewidth=3, label="measure μ")),
    ]
    axes.legend(
        handles=[handle for needed, handle in keys if needed],
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=max(2, int(width / 2.2)),
        frameon=False,
        fontsize=_TEXT_POINTS,
    )

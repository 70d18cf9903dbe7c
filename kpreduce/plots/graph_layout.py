"""Where the nodes, links and labels of a scene go, in inches.

States are spread by their distances in the graph. Everything else then takes the emptiest of a few
candidate spots, judged on a coarse raster of what is already drawn.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from kpreduce.plots.graph_scene import Link, Node

Points = NDArray[np.float64]
ComplexPoints = NDArray[np.complex128]

_CELL = 0.05
_GAP = 0.07
_SAMPLES = np.linspace(0, 1, 120)
_BENDS: tuple[float, ...] = (0, 0.1, -0.1, 0.2, -0.2, 0.35, -0.35, 0.55, -0.55)
_LABEL_SPOTS = (0.5, 0.42, 0.58, 0.34, 0.66, 0.26, 0.74, 0.18, 0.82)
_LONGEST_LINE = 22


@dataclass(frozen=True)
class Layout:
    """Node centres, each link as the three control points of a quadratic curve, and its label's centre."""

    centres: Points
    curves: list[Points]
    labels: list[Points]


def lay_out(nodes: Sequence[Node], links: Sequence[Link], halves: Points, label_halves: Points) -> Layout:
    """``halves`` and ``label_halves`` hold half the width and height of each node and each link's label."""
    owners = [number if node.owner is None else node.owner for number, node in enumerate(nodes)]
    count = max(owners) + 1
    reaches = np.hypot(*halves[:count].T) + 0.2 + 0.5 * label_halves[:, 0].max()
    for state in range(count):
        if boxes := [np.hypot(*halves[n]) for n in range(count, len(nodes)) if owners[n] == state]:
            reaches[state] += max(1.35 * max(boxes), 0.42 * sum(boxes))
    moves = [(owners[k.source], owners[k.target]) for k in links if owners[k.source] != owners[k.target]]
    # The more ways an action branches, the more room its arrows need.
    reaches *= np.clip(len(moves) / len({k.source for k in links if not k.stem}), 1, 2.5) ** 0.6
    centres = _spread_states(moves, reaches)[owners]
    sheet = _Sheet(centres, 2 * reaches.max() + 2)
    for state in range(count):
        sheet.fill(centres[state], halves[state] + _GAP, 1)
    _place_pairs(sheet, links, owners, centres, halves, reaches)
    curves = _route(sheet, links, owners, centres, halves)
    labels = [
        _place_label(sheet, curve, half) if link.label else curve[1]
        for link, curve, half in zip(links, curves, label_halves, strict=True)
    ]
    return Layout(centres, curves, labels)


def _spread_states(edges: list[tuple[int, int]], reaches: Points) -> Points:
    count = len(reaches)
    graph = nx.empty_graph(count)
    graph.add_weighted_edges_from((u, v, reaches[u] + reaches[v]) for u, v in edges)
    if count == 1:
        return np.zeros((1, 2))
    distances = nx.floyd_warshall_numpy(graph)
    distances[np.isinf(distances)] = distances[np.isfinite(distances)].max() + 2 * reaches.max()
    # Classical scaling gives a start that is not folded over itself.
    centring = np.eye(count) - 1 / count
    weights, vectors = np.linalg.eigh(-centring @ distances**2 @ centring / 2)
    start = vectors[:, -2:] * np.sqrt(np.abs(weights[-2:])) + np.random.default_rng(0).normal(
        0, 0.01, (count, 2)
    )
    by_state = {state: dict(enumerate(row)) for state, row in enumerate(distances)}
    found = nx.kamada_kawai_layout(graph, dist=by_state, pos=dict(enumerate(start)))
    points: ComplexPoints = np.array([complex(*found[state]) for state in range(count)])
    ends = np.array(list(graph.edges) or [(0, 1)]).T
    steps = points[ends[0]] - points[ends[1]]
    points *= np.median(distances[ends[0], ends[1]] / np.maximum(abs(steps), 1e-3))
    points = _upright(_pushed_apart(points, reaches), steps)
    return np.column_stack([points.real, points.imag])


def _pushed_apart(points: ComplexPoints, reaches: Points) -> ComplexPoints:
    for _ in range(200):
        apart = points[:, None] - points
        overlap = np.maximum(0.92 * (reaches[:, None] + reaches) - abs(apart), 0)
        points = points + 0.3 * (overlap * apart / np.maximum(abs(apart), 1e-9)).sum(axis=1)
    return points


def _upright(points: ComplexPoints, steps: ComplexPoints) -> ComplexPoints:
    """Turn a lattice square to the page and anything else to lie wide, with the first state top left."""
    points = points - points.mean()
    squareness = np.exp(4j * np.angle(steps)).mean()
    turn = np.angle(squareness) / 4 if abs(squareness) > 0.7 else np.angle((points**2).sum()) / 2
    points = points * np.exp(-1j * turn)
    x, y = points.real, points.imag
    if np.ptp(y) > 1.05 * np.ptp(x) or (np.ptp(y) > 0.95 * np.ptp(x) and abs(y[1] - y[0]) > abs(x[1] - x[0])):
        x, y = y, x
    x, y = -x if x[0] > 0 else x, -y if y[0] < 0 else y
    if np.ptp(x) > max(_LONGEST_LINE, 8 * np.ptp(y)):
        # A long chain is bent into a horseshoe, to fit on a page.
        radius = np.ptp(x) / 5.5
        return np.asarray(1j * (radius + y) * np.exp(-1j * x / radius))
    return np.asarray(x + 1j * y)


class _Sheet:
    """How many boxes, and how many lines, cover each cell of the page."""

    def __init__(self, centres: Points, margin: float) -> None:
        self._corner = centres.min(axis=0) - margin
        shape = ((np.ptp(centres, axis=0) + 2 * margin) / _CELL).astype(int)
        self._last = shape - 1
        self._solid, self._ink = np.zeros(shape, np.int16), np.zeros(shape, np.int16)

    def _cells(self, points: Points) -> NDArray[np.int_]:
        return np.asarray(np.clip(((points - self._corner) / _CELL).astype(int), 0, self._last))

    def fill(self, centre: Points, half: Points, amount: int) -> None:
        (left, low), (right, high) = self._cells(np.array([centre - half, centre + half]))
        self._solid[left : right + 1, low : high + 1] += amount

    def stroke(self, curve: Points, amount: int) -> None:
        length = np.hypot(*np.diff(curve, axis=0).T).sum()
        cells = self._cells(_along(curve, np.linspace(0, 1, 2 + int(length / _CELL))))
        thick = (cells[:, None] + np.array([(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1)])).reshape(-1, 2)
        self._ink[tuple(np.clip(thick, 0, self._last).T)] += amount

    def box_costs(self, centres: Points, half: Points) -> Points:
        corners = np.hstack([self._cells(centres - half), self._cells(centres + half) + 1]).tolist()
        areas = [(slice(left, right), slice(low, high)) for left, low, right, high in corners]
        return np.array([(300 * self._solid[a].sum() + 25 * self._ink[a].sum()) * _CELL**2 for a in areas])

    def line_costs(self, curves: Points) -> Points:
        points = _along(curves, _SAMPLES)
        cells = tuple(np.moveaxis(self._cells(points), -1, 0))
        lengths = np.linalg.norm(np.diff(points, axis=-2), axis=-1).sum(axis=-1)
        return np.asarray(lengths * (1 + 10 * self._solid[cells] + 4 * self._ink[cells]).mean(axis=-1))


def _along(curves: Points, times: Points) -> Points:
    return np.asarray(np.stack([(1 - times) ** 2, 2 * times * (1 - times), times**2], axis=-1) @ curves)


def _straight(start: Points, end: Points) -> Points:
    return np.stack(np.broadcast_arrays(start, (start + end) / 2, end), axis=-2)


def _place_pairs(
    sheet: _Sheet, links: Sequence[Link], owners: list[int], centres: Points, halves: Points, reaches: Points
) -> None:
    count = len(reaches)
    neighbours = {
        n: {owners[n]} | {k.target for k in links if k.source == n} for n in range(count, len(owners))
    }
    direct = [
        _straight(centres[k.source], centres[k.target]) for k in links if max(k.source, k.target) < count
    ]
    angles = np.arange(36) * math.tau / 36
    directions = np.column_stack([np.cos(angles), np.sin(angles)])

    def lines(node: int, centre: Points) -> list[Points]:
        return [_straight(centre, centres[state]) for state in neighbours[node]]

    def paint(node: int, amount: int) -> None:
        sheet.fill(centres[node], halves[node] + _GAP, amount)
        for line in lines(node, centres[node]):
            sheet.stroke(line, amount)

    for line in direct:
        sheet.stroke(line, 1)
    for attempt in range(3):
        for node in sorted(neighbours, key=lambda n: -len(neighbours[n])):
            if attempt:
                paint(node, -1)
            state = owners[node]
            touching = ((halves[state] + halves[node]) / np.maximum(abs(directions), 1e-9)).min(axis=1)
            stems = np.linspace(0.3, max(0.9, reaches[state] - 0.6), 4)[:, None]
            spots = centres[state] + ((touching + stems)[..., None] * directions).reshape(-1, 2)
            costs = sheet.box_costs(spots, halves[node] + _GAP) + 0.6 * np.repeat(stems, len(angles))
            for line in lines(node, spots):
                costs += sheet.line_costs(line)
            for target in neighbours[node] - {state}:
                # An arrow needs room for its label.
                room = np.maximum(abs(spots - centres[target]) - halves[target] - halves[node], 0)
                costs += 8 * np.maximum(0.6 - np.hypot(*room.T), 0)
            centres[node] = spots[costs.argmin()]
            paint(node, 1)
    for line in direct + [line for node in neighbours for line in lines(node, centres[node])]:
        sheet.stroke(line, -1)


def _route(
    sheet: _Sheet, links: Sequence[Link], owners: list[int], centres: Points, halves: Points
) -> list[Points]:
    """Bend each link round what is in its way. Two links between the same nodes bend apart."""
    joined = {(link.source, link.target) for link in links}
    curves: dict[int, Points] = {}
    for number in 2 * sorted(range(len(links)), key=lambda n: not links[n].stem):
        ends = [links[number].source, links[number].target]
        start, end = centres[ends]
        bends = _BENDS
        if (ends[1], ends[0]) in joined:
            bends = (0.4,) if owners[ends[0]] == owners[ends[1]] else (0.15, 0.3)
        across = (end - start)[::-1] * (-1, 1)
        options = np.array(
            [_trimmed(np.array([start, (start + end) / 2 + b * across, end]), halves[ends]) for b in bends]
        )
        if number in curves:
            sheet.stroke(curves[number], -1)
        curves[number] = options[(sheet.line_costs(options) + 2 * np.abs(bends)).argmin()]
        sheet.stroke(curves[number], 1)
    return [curves[number] for number in range(len(links))]


def _trimmed(curve: Points, halves: Points) -> Points:
    """The part of a curve that lies between the boxes at its ends."""
    times = np.linspace(0, 1, 400)
    points = _along(curve, times)
    first = times[(abs(points - curve[0]) > halves[0]).any(axis=1).argmax()]
    last = times[::-1][(abs(points[::-1] - curve[2]) > halves[1]).any(axis=1).argmax()]
    start, middle, end = _along(curve, np.array([first, (first + last) / 2, last]))
    return np.array([start, 2 * middle - (start + end) / 2, end])


def _place_label(sheet: _Sheet, curve: Points, half: Points) -> Points:
    spots = _along(curve, np.array(_LABEL_SPOTS))
    sheet.stroke(curve, -1)
    best: Points = spots[(sheet.box_costs(spots, half) + 0.02 * np.arange(len(spots))).argmin()]
    sheet.stroke(curve, 1)
    sheet.fill(best, half, 1)
    return best

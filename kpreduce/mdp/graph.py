"""Walks over the supports of a kernel.

These work on plain lists because importing a graph library takes longer than a typical solve.
"""

from collections.abc import Iterable, Sequence

Edges = Sequence[Iterable[int]]


def reversed_edges(successors: Edges) -> list[list[int]]:
    predecessors: list[list[int]] = [[] for _ in successors]
    for source, targets in enumerate(successors):
        for target in targets:
            predecessors[target].append(source)
    return predecessors


def reachable(successors: Edges, sources: Iterable[int]) -> list[bool]:
    seen = [False] * len(successors)
    _flood(successors, sources, seen)
    return seen


def _flood(successors: Edges, sources: Iterable[int], seen: list[bool]) -> list[int]:
    """Mark, and list, the sources and all that they reach through unmarked nodes."""
    found = list(sources)
    for node in found:
        seen[node] = True
    for node in found:
        for target in successors[node]:
            if not seen[target]:
                seen[target] = True
                found.append(target)
    return found


def strong_components(successors: Edges) -> list[int]:
    """A label for each node, equal on the nodes of one strongly connected component (Kosaraju)."""
    finished: list[int] = []
    # A node with no edge out is a component by itself, and needs no search.
    alone = [not targets for targets in successors]
    seen = list(alone)
    stack = [(-1, iter(range(len(successors))))]
    while stack:
        for target in stack[-1][1]:
            if not seen[target]:
                seen[target] = True
                stack.append((target, iter(successors[target])))
                break
        else:
            finished.append(stack.pop()[0])
    predecessors = reversed_edges(successors)
    labels = list(range(len(successors)))
    seen = list(alone)
    for root in reversed(finished[:-1]):
        if not seen[root]:
            for node in _flood(predecessors, [root], seen):
                labels[node] = root
    return labels


def closed_classes(successors: Edges) -> list[list[int]]:
    """The recurrent classes of a Markov chain with these supports, in the order of their nodes."""
    predecessors = reversed_edges(successors)
    seen = [False] * len(successors)
    roots = [node for node in range(len(successors)) if not seen[node] and _flood(predecessors, [node], seen)]
    # No root reaches an earlier one, so it is recurrent unless it reaches the class of a later one.
    reaches_class = [False] * len(successors)
    recurrent = [False] * len(successors)
    classes = []
    for root in reversed(roots):
        if not reaches_class[root]:
            classes.append(sorted(_flood(successors, [root], recurrent)))
            if root != roots[0]:
                _flood(predecessors, [root], reaches_class)
    return classes[::-1]


def end_components(pairs_at: Sequence[Iterable[int]], rows: Edges) -> tuple[set[int], list[int]]:
    """The given pairs that some policy over them plays for ever, and a label for each state.

    The states of one maximal end component share a label; every other state has one of its own.
    """
    kept = [set(pairs) for pairs in pairs_at]
    entering: list[list[tuple[int, int]]] = [[] for _ in kept]
    for state, pairs in enumerate(kept):
        for pair in pairs:
            for target in rows[pair]:
                entering[target].append((state, pair))
    while True:
        labels = strong_components([[t for pair in pairs for t in rows[pair]] for pairs in kept])
        doomed = [
            (state, pair)
            for target, arrivals in enumerate(entering)
            for state, pair in arrivals
            if labels[state] != labels[target] and pair in kept[state]
        ]
        if not doomed:
            return set().union(*kept), labels
        while doomed:
            state, pair = doomed.pop()
            if pair in kept[state]:
                kept[state].remove(pair)
                if not kept[state]:
                    doomed += entering[state]

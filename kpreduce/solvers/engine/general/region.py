"""A node of the search as arrays over the options, and over the entries of the budget and the side constraints."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kpreduce.solvers.engine.general.fixed_point import FRACTION_BITS, Words
from kpreduce.solvers.engine.tree import CaseTree, Node

# A member above β plays an option at most RARITY_UNIT/rarity of the time.
RARITY_BITS = 10
RARITY_UNIT = 2**RARITY_BITS
MOST_RARITY = 2**12 * RARITY_UNIT

Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]


@dataclass
class Region:
    """One node. Rows are in units of their scales.

    Attributes:
        node: The node.
        viable: The options that a member may take.
        playable: Those of them that a member above β may need to play.
        rarity: The rarity of each option.
        shares: The excess of each entry, rounded down to a fraction.
        slacks: The slack of each row.
        straining: The viable options that add to some row.
    """

    node: Node
    viable: Flags
    playable: Flags
    rarity: Words
    shares: Words
    slacks: list[int]
    straining: Indices


class Entries:
    """The places where an option adds to a row at the root. No node has others.

    Taking an option that is not played only uses up the rows, unless its pair's reference law adds to one.
    Such pairs are ``linked``: what they take is followed apart from what they play.
    """

    def __init__(self, tree: CaseTree) -> None:
        self._tree = tree
        options = tree.goal.options
        root = tree.root
        self._places = [(row, option) for row, excess in enumerate(root.excess) for option in excess]
        self.rows, self.options = np.array(self._places, np.intp).reshape(-1, 2).T
        self.scale_bits = [max(slack, 1).bit_length() for slack in tree.slacks(root)]
        self.linked_pairs = sorted({option for _, option in self._places} & root.domains.keys())
        domains = [root.domains[pair] for pair in self.linked_pairs]
        self.linked = np.array([option for domain in domains for option in domain], np.intp)
        self.linked_starts = np.cumsum([0, *map(len, domains)])
        self._offered = np.zeros(len(options.rows), bool)
        self._offered[[o for choices in options.by_state(options.domains) for o in choices]] = True
        beta = tree.goal.beta
        self._useful = np.array(
            [not options.is_idle_loop(option, beta) for option in range(len(options.rows))]
        )

    def region(self, node: Node) -> Region:
        root = self._tree.root.domains
        viable = self._offered.copy()
        narrowed = [(root[pair], domain) for pair, domain in node.domains.items() if domain is not root[pair]]
        viable[[option for before, now in narrowed for option in before if option not in now]] = False
        viable[list(self._tree.unaffordable(node))] = False
        counted = viable[self.options].tolist()
        amounts = [
            node.excess[row].get(o, 0) * counts
            for (row, o), counts in zip(self._places, counted, strict=True)
        ]
        scaled = zip(amounts, self.rows.tolist(), strict=True)
        shares = np.array(
            [(amount << FRACTION_BITS) >> self.scale_bits[row] for amount, row in scaled], np.int64
        )
        straining = np.unique(self.options[np.array(amounts, bool)])
        rarity = np.full(len(viable), RARITY_UNIT) if node.rarity is None else node.rarity.copy()
        return Region(node, viable, viable & self._useful, rarity, shares, self._tree.slacks(node), straining)

"""The search tree: its nodes, and how they are added, chosen and updated."""

import math

from icegames.envs.common.arrays import Array
from icegames.envs.core.dice import scramble
from icegames.envs.jit.compile import helper
from icegames.envs.jit.structs import Ints, Struct, field

ROOT, NO_NODE, CHANCE = 0, -1, -1


class Node(Struct):
    """An action or a chance outcome. Its children lie side by side.

    `payoff` and `first` are sums over its visits, for the seat that chose it. No other seat ever
    compares it with its siblings, so one seat's sums serve any number of players.
    """

    action: int = field("i4")
    seat: int = field("i4")  # or CHANCE
    first_child: int = field("i4")
    children: int = field("i4")
    visits: int = field("i4")
    prior: float = field("f4")
    payoff: float
    first: float


class Tree(Struct):
    nodes_used: int
    simulations: int
    key: int  # the seed of this search's rolls and playouts
    waiting: int  # the node to expand next, or NO_NODE
    expand_after: int  # the visits that a decision needs to get children
    guided: int
    prunes_root: int
    exploration: float
    lowest: float  # of the payoffs seen; their range scales the bonus for exploring
    highest: float


MAX_BRANCHES = 64  # actions kept at a node
MAX_OUTCOMES = 256  # a wider chance step is sampled and never enters the tree
_STRIDE = 1_000_003  # a prime, so stepping by it meets every outcome in turn
_EVEN_SHARE = 0.2  # of the priors is spread evenly, so that search can overrule the heuristics
_GUIDE_SHARE = 0.5
_UNPRUNING_CHANCE = 0.01  # a pruned action is searched after all if a guide gives it this much


@helper
def add_node(tree: Tree, nodes: Array, action: int, seat: int, prior: float) -> None:
    node = nodes[tree.nodes_used]
    node.action, node.seat, node.prior = action, seat, prior
    node.first_child = node.children = node.visits = 0
    node.payoff = node.first = 0
    tree.nodes_used += 1


@helper
def add_outcomes(tree: Tree, nodes: Array, parent: Node, chances: int) -> None:
    parent.first_child, parent.children = tree.nodes_used, chances
    for outcome in range(chances):
        add_node(tree, nodes, outcome, CHANCE, 0.0)


@helper
def to_priors(legal: Array, count: int, ratings: Array, advice: Array) -> None:
    """Turn log-odds into priors, mixed with a guide's `advice` if any. Pruned actions get 0."""
    best, total, kept = -math.inf, 0.0, 0
    for i in range(count):
        best = max(best, ratings[i])
    for i in range(count):
        total += math.exp(ratings[i] - best)
        kept += ratings[i] > -math.inf
    for i in range(count):
        prior = 0.0
        if ratings[i] > -math.inf:
            prior = (1 - _EVEN_SHARE) * math.exp(ratings[i] - best) / total + _EVEN_SHARE / kept
        if len(advice) and (prior > 0 or advice[legal[i]] >= _UNPRUNING_CHANCE):
            prior += _GUIDE_SHARE * (advice[legal[i]] - prior)
        ratings[i] = prior


@helper
def add_actions(
    tree: Tree, nodes: Array, seat: int, legal: Array, count: int, priors: Array
) -> None:
    """Give the waiting node its children, the likeliest first."""
    parent, keeps_all = nodes[tree.waiting], tree.waiting == ROOT and not tree.prunes_root
    parent.first_child = tree.nodes_used
    for _ in range(count if keeps_all else min(count, MAX_BRANCHES)):
        best = 0
        for i in range(count):
            best = i if priors[i] > priors[best] else best
        if priors[best] <= 0 and not keeps_all:
            break
        add_node(tree, nodes, legal[best], seat, priors[best])
        priors[best] = -1
    parent.children = tree.nodes_used - parent.first_child
    tree.waiting = NO_NODE


@helper
def next_outcome(parent: Node, key: int) -> int:
    """Visit the outcomes in turn, which estimates their mean with less noise than rolling."""
    start = scramble(key) & 0xFFFFFF
    return parent.first_child + (start + parent.visits * _STRIDE) % parent.children


@helper
def next_action(tree: Tree, nodes: Array, parent: Node) -> int:
    """The child with the best mean payoff plus a bonus for a high prior and few visits (PUCT)."""
    first, total, visits = parent.first_child, 0.0, 0
    for i in range(first, first + parent.children):
        total += nodes[i].payoff
        visits += nodes[i].visits
    best, highest = first, -math.inf
    if visits:
        # Each child starts with one visit at the mean, so that a bad first roll does not bury it.
        mean = total / visits
        bonus = tree.exploration * max(tree.highest - tree.lowest, 1e-9) * math.sqrt(visits)
        for i in range(first, first + parent.children):
            score = (nodes[i].payoff + mean + bonus * nodes[i].prior) / (nodes[i].visits + 1)
            if score > highest:
                best, highest = i, score
    return best


@helper
def back_up(
    tree: Tree, nodes: Array, path: Ints, depth: int, payoffs: Array, firsts: Array
) -> None:
    for i in range(depth):
        node = nodes[path[i]]
        node.visits += 1
        if node.seat != CHANCE:
            node.payoff += payoffs[node.seat]
            node.first += firsts[node.seat]
    for payoff in payoffs:
        tree.lowest, tree.highest = min(tree.lowest, payoff), max(tree.highest, payoff)
    tree.simulations += 1

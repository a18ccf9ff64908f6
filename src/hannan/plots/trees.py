"""Drawings of small trees, and bid functions."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hannan.base.arrays import Floats
from hannan.base.errors import InputError, brief
from hannan.games.trees.auction import PrivateAuction
from hannan.games.trees.extensive import ExtensiveGame
from hannan.games.trees.nodes import CHANCE, LEAF, path_totals
from hannan.games.trees.tree import Tree
from hannan.plots.figures import Destination, literal, panels

_MOST_NODES = 400
_MOST_IN_LEGEND = 10
_BEHIND_TEXT = {"facecolor": "white", "edgecolor": "none", "pad": 0.6, "alpha": 0.85}


def draw_tree(tree: Tree, path: Destination = None) -> Figure:
    """Draw a small tree, with dashes joining each information set, as `tree.plot()` does."""
    if not isinstance(tree, Tree):
        raise InputError(f"{brief(tree)} is not a tree")
    return _drawn(tree, np.ones(len(tree.nodes.chances)), path)


def draw_play(game: ExtensiveGame, by_move: Sequence[Floats], path: Destination) -> Figure:
    """An auction's bid functions, or a tree whose moves are as bold as they are likely."""
    if game.has_revenue:
        return _bid_functions(cast(PrivateAuction, game), by_move, path)
    tree = cast(Tree, game)
    return _drawn(tree, tree.move_probabilities(by_move), path)


def _drawn(tree: Tree, boldness: Floats, path: Destination) -> Figure:
    if tree.size > _MOST_NODES:
        raise InputError(f"{tree.heading} is too large to draw: the most is {_MOST_NODES} nodes")
    x, y = _places(tree)
    with panels(tree.heading, 1, path) as (figure, (axes,)):
        figure.set_size_inches(min(3.5 + 1.4 * x.max(), 60), 1.8 + 0.26 * np.ptp(y))
        _draw_moves(axes, tree, x, y, boldness)
        _draw_nodes(axes, tree, x, y)
        axes.set(xlim=(-0.3, x.max() + 0.8), ylim=(y.max() + 0.7, -0.7))
        axes.set_axis_off()
        if axes.get_legend_handles_labels()[0]:
            figure.legend(loc="outside lower center", ncols=4, fontsize="small")
    return figure


def _places(tree: Tree) -> tuple[Floats, Floats]:
    """The root is at the left, leaves go down the page, and a node faces its children's middle."""
    is_leaf, parents = tree.nodes.sets == LEAF, tree.links.parents
    y = np.cumsum(is_leaf) - 1.0
    for node in np.flatnonzero(~is_leaf)[::-1]:
        y[node] = y[parents == node].mean()
    return path_totals(tree.links, np.ones(tree.size)) - 1, y


def _color(owner: int) -> str:
    return "gray" if owner == CHANCE else f"C{owner % 10}"


def _draw_moves(axes: Axes, tree: Tree, x: Floats, y: Floats, boldness: Floats) -> None:
    names = tree.move_names()
    for node in range(1, tree.size):
        ends, move = [tree.links.parents[node], node], tree.links.moves[node]
        color = _color(tree.nodes.owners[tree.nodes.sets[ends[0]]])
        width, alpha = 0.5 + 1.3 * boldness[move], 0.3 + 0.7 * boldness[move]
        axes.plot(x[ends], y[ends], color=color, linewidth=width, alpha=alpha)
        middle = float(x[ends] @ [0.4, 0.6]), float(y[ends] @ [0.4, 0.6])
        label = literal(names[move], 18)
        axes.text(*middle, label, size=7, ha="center", va="center", bbox=_BEHIND_TEXT)


def _draw_nodes(axes: Axes, tree: Tree, x: Floats, y: Floats) -> None:
    nodes, names = tree.nodes, tree.node_names()
    for leaf in np.flatnonzero(nodes.sets == LEAF):
        axes.text(x[leaf] + 0.05, y[leaf], literal(names[leaf]), size=8, va="center")
    for owner in np.unique(nodes.owners):
        sets = np.flatnonzero(nodes.owners == owner)
        own, color = np.isin(nodes.sets, sets), _color(owner)
        name = "chance" if owner == CHANCE else literal(tree.players[owner])
        axes.plot(x[own], y[own], "o", color=color, label=name, zorder=3)
        if owner == CHANCE:
            continue
        dashes = {"arrowstyle": "-", "linestyle": "--", "color": color, "alpha": 0.7}
        dashes["connectionstyle"] = "arc3,rad=0.15"
        for index in sets:
            points = np.column_stack([x, y])[nodes.sets == index]
            for start, end in pairwise(points):
                axes.annotate("", start, end, arrowprops=dashes)


def _bid_functions(auction: PrivateAuction, by_move: Sequence[Floats], path: Destination) -> Figure:
    with panels(auction.heading, 1, path) as (figure, (axes,)):
        for k, means in enumerate(auction.mean_bids(by_move)):
            order = np.argsort(auction.values[k])
            name = literal(auction.players[k]) if k < _MOST_IN_LEGEND else None
            marker = "o" if len(order) <= 20 else None
            axes.plot(auction.values[k][order], means[order], label=name, marker=marker)
        ends = [min(map(np.min, auction.values)), max(map(np.max, auction.values))]
        axes.plot(ends, ends, ":", color="gray", label="the value itself")
        axes.set(xlabel="value", ylabel="mean bid")
        axes.legend(fontsize="small")
    return figure

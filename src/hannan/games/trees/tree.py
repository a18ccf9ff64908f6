"""A game given by its tree."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

import hannan
from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError, brief
from hannan.base.reports import MOST_ROWS, Report, Table, counted, number
from hannan.games.kinds import Recipe
from hannan.games.trees import folding
from hannan.games.trees.builder import Labels
from hannan.games.trees.extensive import Actions, ExtensiveGame, Key, keys_of, shown
from hannan.games.trees.form import Quotient, SequenceForm
from hannan.games.trees.nodes import (
    CHANCE,
    LEAF,
    Links,
    Nodes,
    induced_backward,
    linked,
    path_totals,
    reach,
)
from hannan.games.trees.rules import OwnRules
from hannan.games.trees.symmetry import quotient_of
from hannan.games.trees.walking import Walk
from hannan.numerics.outliers import Span, ordinary_span

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hannan.base.paths import PathName

_MOST_NODES_PRINTED = 64
_MOST_CHARACTERS = 30  # of a label in an outline


class Tree(ExtensiveGame):
    """A game of moves in turn, with chance and hidden information, for any number of players.

    Make one with `Tree.from_rules`, `read_game`, `as_game` or `hannan.games`.

    Attributes:
        nodes: The tree as arrays.
        origin: The name by which OpenSpiel loads the game, if it came from there.
    """

    origin: str | None = None

    def __init__(
        self,
        nodes: Nodes,
        labels: Labels | Callable[[], Labels],
        players: tuple[str, ...],
        title: str = "",
    ) -> None:
        self.nodes, self._labels = nodes, labels
        self.players, self.title = players, str(title)

    @staticmethod
    def from_rules(rules: object, title: str = "") -> Tree:
        """Grow the tree of a game that you describe in Python.

        Each method of `rules` takes a state, which is the tuple of the moves so far.

        - `players` is how many there are, or their names.
        - `turn(state)` is the index or name of who moves, "chance", or None at the end.
        - `sees(state)` is all that the mover knows: text, a number or a tuple.
        - `moves(state)` lists what she, or chance, can do.
        - `chances(state)` lists the probabilities of chance's moves. Without it they are equal.
        - `payoffs(state)` lists what each player gets at the end.

        For states of your own, add `start`, and `after(state, move)`, which returns a new one.
        """
        source = OwnRules(rules)
        built = Walk(source).finish()
        return Tree(built.nodes(), built.labels, source.players, title)

    @property
    def size(self) -> int:
        """How many nodes there are."""
        return len(self.nodes.sets)

    @cached_property
    def labels(self) -> Labels:
        """The tree's text. A built-in game writes it only when it is first wanted."""
        return self._labels() if callable(self._labels) else self._labels

    @cached_property
    def links(self) -> Links:
        links = linked(self.nodes)
        if links is None:
            raise InputError("the nodes do not make a tree")
        return links

    @cached_property
    def leaf_payoffs(self) -> Floats:
        """(K, leaves): what each leaf pays, with all that was paid on the way to it."""
        nodes, is_leaf = self.nodes, self.nodes.sets == LEAF
        totals = [path_totals(self.links, own[nodes.outcomes])[is_leaf] for own in nodes.payoffs.T]
        paid = np.array(totals)
        if not np.isfinite(paid).all():
            raise InputError("the payoffs along a path add up to more than a float can hold")
        paid.flags.writeable = False
        return paid

    @cached_property
    def low(self) -> Floats:  # type: ignore[override]
        return self.leaf_payoffs.min(axis=1)

    @cached_property
    def high(self) -> Floats:  # type: ignore[override]
        return self.leaf_payoffs.max(axis=1)

    @cached_property
    def is_constant_sum(self) -> bool:  # type: ignore[override]
        if len(self.players) != 2:
            return False
        halves = self.leaf_payoffs / 2
        rounding = min(1e-14 * np.abs(halves).max(), 1e-10 * np.ptp(halves, axis=1).min())
        return bool(np.ptp((halves / 2).sum(axis=0)) <= rounding)

    @cached_property
    def ordinary_spans(self) -> list[Span | None]:
        sizes = np.maximum(-self.low, self.high).tolist()
        paid = zip(self.leaf_payoffs, sizes, strict=True)
        return [ordinary_span(own, own.shape, size) for own, size in paid]

    @cached_property
    def _sets_of(self) -> list[Ints]:
        return [np.flatnonzero(self.nodes.owners == k) for k in range(len(self.players))]

    @cached_property
    def widths(self) -> tuple[Ints, ...]:
        return tuple(self.nodes.widths[sets] for sets in self._sets_of)

    @cached_property
    def keys(self) -> list[Key]:
        """The key of every set in `nodes`."""
        labels = self.labels
        keys: list[Key] = list(labels.numbers)
        for sets in map(np.ndarray.tolist, self._sets_of):
            own = keys_of([labels.sets[i] for i in sets], [labels.numbers[i] for i in sets])
            for index, key in zip(sets, own, strict=True):
                keys[index] = key
        return keys

    @cached_property
    def actions(self) -> list[Actions]:
        """The actions of every set in `nodes`. Those without a label count from 1."""
        named = {
            labels: tuple(label or str(i) for i, label in enumerate(labels, 1))
            for labels in set(self.labels.actions)
        }
        return [named[labels] for labels in self.labels.actions]

    @cached_property
    def information_sets(self) -> tuple[dict[Key, Actions], ...]:
        keys, actions = self.keys, self.actions
        return tuple({keys[i]: actions[i] for i in sets.tolist()} for sets in self._sets_of)

    @cached_property
    def _recall(self) -> folding.Recall:
        return folding.recall_of(self.nodes, self.links)

    @property
    def perfect_recall(self) -> bool:
        """Whether every player remembers all that she has seen and done."""
        return self._recall.forgetful is None

    def _forgetting(self) -> str:
        index = self._recall.forgetful
        assert index is not None
        player, label = self.players[self.nodes.owners[index]], self.labels.sets[index]
        name = f"{self.labels.numbers[index]}" + (f" ({brief(label)})" if label else "")
        return f"{player} forgets, at information set {name}, what she has seen or done before"

    def require_recall(self) -> None:
        if not self.perfect_recall:
            raise InputError(
                f"this tree lacks perfect recall: {self._forgetting()}. It can be read, written "
                "and drawn, but not solved, checked, played or tabulated"
            )

    @cached_property
    def form(self) -> SequenceForm:
        self.require_recall()
        return folding.sequence_form(self.nodes, self.links, self._recall, self.leaf_payoffs)

    @cached_property
    def quotient(self) -> Quotient:
        return quotient_of(self.form)

    @cached_property
    def _movers(self) -> Ints:
        return np.repeat(self.nodes.owners, self.nodes.widths)

    def move_probabilities(self, by_move: Sequence[Floats]) -> Floats:
        """The probability of every move in `nodes`, from those of each player's."""
        probabilities = self.nodes.chances.copy()
        for k, own in enumerate(by_move):
            probabilities[self._movers == k] = own
        return probabilities

    def reach(self, by_move: Sequence[Floats]) -> tuple[Floats, ...]:
        by_node = reach(self.links, self.move_probabilities(by_move))
        inner = self.nodes.sets != LEAF
        by_set = np.bincount(self.nodes.sets[inner], by_node[inner]).astype(np.float64)
        return tuple(by_set[sets] for sets in self._sets_of)

    @cached_property
    def _hides_nothing(self) -> bool:
        counts = np.bincount(self.nodes.sets[self.nodes.sets != LEAF])
        return bool((counts[(self.nodes.owners != CHANCE) & (self.nodes.widths > 1)] == 1).all())

    def backward_induction(self) -> tuple[Floats, ...] | None:
        if not self._hides_nothing:
            return None
        probabilities = induced_backward(self.nodes, self.links)
        return tuple(probabilities[self._movers == k] for k in range(len(self.players)))

    def is_shaped_like(self, other: Tree) -> bool:
        """Whether the same players move at the same nodes, and know the same."""
        return np.array_equal(self._skeleton(), other._skeleton())

    def _skeleton(self) -> Ints:
        """For each node: who moves, how many actions she has, and her set's place among hers."""
        places = np.zeros(len(self.nodes.owners), np.int64)
        for sets in self._sets_of:
            places[sets] = np.arange(len(sets))
        by_set = np.column_stack([self.nodes.owners, self.nodes.widths, places])
        return np.vstack([by_set, [CHANCE, 0, 0]])[self.nodes.sets]

    def to_recipe(self) -> Recipe:
        if self.recipe is not None:
            return self.recipe
        return Recipe("tree", {"nodes": self.nodes._asdict(), "labels": dict(vars(self.labels))})

    def plot(self, path: PathName | None = None) -> Figure:
        """Draw a small tree, with each information set joined by dashes. Saved if given a path."""
        return hannan.draw_tree(self, path)

    @property
    def heading(self) -> str:
        return f"{self.title or 'Tree'} ({counted(self.size, 'node')})"

    def move_names(self) -> list[str]:
        """The label of every move, with its probability if it is chance's."""
        names = [action for actions in self.actions for action in actions]
        for move in np.flatnonzero(self._movers == CHANCE):
            names[move] += f" ({number(self.nodes.chances[move], 3)})"
        return names

    def node_names(self) -> list[str]:
        """For every node, who moves and at which set, or what everyone gets."""
        leaves = iter(self.leaf_payoffs.T)
        names = []
        for index in self.nodes.sets:
            if index == LEAF:
                names.append(", ".join(map(number, next(leaves))))
            elif self.nodes.owners[index] == CHANCE:
                names.append("chance")
            else:
                key = shown(self.keys[index])[:_MOST_CHARACTERS]
                names.append(f"{self.players[self.nodes.owners[index]]} at {key}")
        return names

    def _outline(self) -> Table:
        depths = path_totals(self.links, np.ones(self.size)).astype(int) - 2
        moves, names = self.move_names(), self.node_names()
        rows = [["start", names[0]]]
        for node in range(1, self.size):
            rows.append([". " * (depths[node] + 1) + moves[self.links.moves[node]], names[node]])
        return Table(["move", "then"], rows, labeled=2, whole=True)

    def _report(self) -> Report:
        rows = [
            [name, f"{len(self.widths[k]):,}", number(self.low[k]), number(self.high[k])]
            for k, name in enumerate(self.players[:MOST_ROWS])
        ]
        header = ["player", "information sets", "least payoff", "greatest"]
        report: Report = [self.heading, Table(header, rows, total=len(self.players))]
        if self.size <= _MOST_NODES_PRINTED:
            report.append(self._outline())
        if not self.perfect_recall:
            report.append(f"It lacks perfect recall: {self._forgetting()}.")
        return report

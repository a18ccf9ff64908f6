"""Polymatrix games: each payoff is a sum over the player's neighbors."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError, brief
from hannan.games.finite.game import FiniteGame
from hannan.games.finite.structured import StructuredGame
from hannan.games.kinds import made_by
from hannan.games.stage import Stage, Turn, payoffs_of, rules, strategy_of
from hannan.numerics.memory import part
from hannan.numerics.vectors import add, add_rows, fill

Edges = dict[tuple[int, int], Floats]

# Each edge has three `ints`: who is paid, her neighbor, and where the transposed matrix starts.


@rules
def sum_over_edges(turn: Turn) -> None:
    fill(turn.payoffs, 0.0)
    for edge in range(0, len(turn.ints), 3):
        player, neighbor, start = turn.ints[edge], turn.ints[edge + 1], turn.ints[edge + 2]
        payoffs = payoffs_of(turn, player)
        n = len(payoffs)
        add(payoffs, 1.0, part(turn.reals, start + turn.actions[neighbor] * n, n))


@rules
def weigh_edges(turn: Turn) -> None:
    fill(turn.payoffs, 0.0)
    for edge in range(0, len(turn.ints), 3):
        player, neighbor, start = turn.ints[edge], turn.ints[edge + 1], turn.ints[edge + 2]
        payoffs = payoffs_of(turn, player)
        faced = strategy_of(turn, neighbor)
        add_rows(payoffs, faced, part(turn.reals, start, len(payoffs) * len(faced)))


class Polymatrix(StructuredGame):
    def __init__(
        self,
        edges: Edges,
        players: Iterable[object] | None,
        actions: Sequence[Sequence[object]] | None,
    ) -> None:
        self.edges = edges
        self._name(_shape(edges), players, actions, "Polymatrix game")
        worst = [np.zeros(n) for n in self.shape]
        best = [np.zeros(n) for n in self.shape]
        with np.errstate(over="ignore"):
            for (i, _), matrix in edges.items():
                worst[i] += matrix.min(axis=1)
                best[i] += matrix.max(axis=1)
        self._limit(np.array([x.min() for x in worst]), np.array([x.max() for x in best]))
        starts = np.cumsum([0] + [matrix.size for matrix in self.edges.values()])
        self._ints = np.column_stack([list(self.edges), starts[:-1]])
        self._reals = np.concatenate([matrix.T.ravel() for matrix in self.edges.values()])

    def stage(self, expected: bool) -> Stage:
        kernel = weigh_edges if expected else sum_over_edges
        return Stage(kernel, np.array(self.shape), self._reals, self._ints)


def _read_edges(given: object) -> Edges:
    if not isinstance(given, Mapping) or not given:
        raise InputError("polymatrix needs a dict {(i, j): matrix} with at least one edge")
    edges = {}
    for pair, entries in given.items():
        if not isinstance(pair, tuple) or len(pair) != 2 or pair[0] == pair[1]:
            raise InputError(f"an edge is a pair of different players, not {brief(pair)}")
        i, j = (inputs.count("a player's index", k, least=0) for k in pair)
        edges[i, j] = inputs.finite(f"edge {pair}", entries, ndim=2).copy()
    return edges


def _shape(edges: Edges) -> list[int]:
    """How many actions each player has, on which all her edges must agree."""
    sizes: dict[int, int] = {}
    for pair, matrix in edges.items():
        for k, n in zip(pair, matrix.shape, strict=True):
            if sizes.setdefault(k, n) != n:
                raise InputError(f"edge {pair} gives player {k} {n} actions, not {sizes[k]}")
    for k in range(len(sizes)):
        if k not in sizes:
            raise InputError(f"player {k} is in no edge: number the players from 0 up")
    return [sizes[k] for k in range(len(sizes))]


def polymatrix(
    edges: Mapping[tuple[int, int], ArrayLike],
    players: Iterable[object] | None = None,
    actions: Sequence[Sequence[object]] | None = None,
) -> FiniteGame:
    """Players on a graph: `edges[i, j][a_i, a_j]` is added to player i's payoff."""
    game = Polymatrix(_read_edges(edges), players, actions)
    return made_by("polymatrix", game, edges=game.edges, actions=game.actions)

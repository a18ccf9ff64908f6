"""Polymatrix games: each payoff is a sum over the player's neighbors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hannan.base import inputs
from hannan.base.errors import InputError, brief
from hannan.games.finite.game import FiniteGame
from hannan.games.finite.structured import StructuredGame
from hannan.games.kinds import made_by
from hannan.games.stage import Stage, Turn, payoffs_of, rules, strategy_of
from hannan.numerics.memory import part
from hannan.numerics.vectors import add, add_rows, fill

# Each edge has three `ints`: who is paid, her neighbor, and where the transposed matrix starts.


@rules
def sum_over_edges(turn: Turn) -> None:
    fill(turn.payoffs, 0.0)
    for edge in range(0, len(turn.ints), 3):
        payoffs, action = payoffs_of(turn, turn.ints[edge]), turn.actions[turn.ints[edge + 1]]
        n = len(payoffs)
        add(payoffs, 1.0, part(turn.reals, turn.ints[edge + 2] + action * n, n))


@rules
def weigh_edges(turn: Turn) -> None:
    fill(turn.payoffs, 0.0)
    for edge in range(0, len(turn.ints), 3):
        payoffs, other = payoffs_of(turn, turn.ints[edge]), strategy_of(turn, turn.ints[edge + 1])
        add_rows(payoffs, other, part(turn.reals, turn.ints[edge + 2], len(payoffs) * len(other)))


class Polymatrix(StructuredGame):
    def __init__(self, edges: Any, players: Any, actions: Any) -> None:
        if not isinstance(edges, Mapping) or not edges:
            raise InputError("polymatrix needs a dict {(i, j): matrix} with at least one edge")
        sizes: dict[int, int] = {}
        self.edges = {}
        for pair, entries in edges.items():
            if not isinstance(pair, tuple) or len(pair) != 2 or pair[0] == pair[1]:
                raise InputError(f"an edge is a pair of different players, not {brief(pair)}")
            i, j = (inputs.count("a player's index", k, least=0) for k in pair)
            matrix = self.edges[i, j] = inputs.finite(f"edge {pair}", entries, ndim=2).copy()
            for k, n in zip((i, j), matrix.shape, strict=True):
                if sizes.setdefault(k, n) != n:
                    raise InputError(f"edge {pair} gives player {k} {n} actions, not {sizes[k]}")
        if len(sizes) <= max(sizes):
            lonely = next(k for k in range(len(sizes) + 1) if k not in sizes)
            raise InputError(f"player {lonely} is in no edge: number the players from 0 up")
        self._name([sizes[k] for k in range(len(sizes))], players, actions, "Polymatrix game")
        worst, best = ([np.zeros(n) for n in self.shape] for _ in range(2))
        with np.errstate(over="ignore"):
            for (i, _), matrix in self.edges.items():
                worst[i] += matrix.min(axis=1)
                best[i] += matrix.max(axis=1)
        self._limit(np.array([x.min() for x in worst]), np.array([x.max() for x in best]))
        starts = np.cumsum([0] + [matrix.size for matrix in self.edges.values()])
        self._ints = np.column_stack([list(self.edges), starts[:-1]])
        self._reals = np.concatenate([matrix.T.ravel() for matrix in self.edges.values()])

    def stage(self, expected: bool) -> Stage:
        kernel = weigh_edges if expected else sum_over_edges
        return Stage(kernel, np.array(self.shape), self._reals, self._ints)


def polymatrix(
    edges: Mapping[tuple[int, int], ArrayLike],
    players: Sequence[Any] | None = None,
    actions: Sequence[Sequence[Any]] | None = None,
) -> FiniteGame:
    """Players on a graph: `edges[i, j][a_i, a_j]` is added to player i's payoff."""
    game = Polymatrix(edges, players, actions)
    return made_by("polymatrix", game, edges=game.edges, actions=game.actions)

"""A concave-convex zero-sum game."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.games.continuous.built_in import BuiltInGame
from hannan.games.continuous.game import ContinuousGame, boxes
from hannan.games.kinds import made_by
from hannan.games.stage import Stage, Turn, rules
from hannan.numerics.memory import part
from hannan.numerics.vectors import add, add_rows, dot, scale


@rules
def oppose(turn: Turn) -> None:
    # `reals` holds both curvatures, both players' linear terms, and the matrix that each faces.
    # After the utilities, the record keeps each player's own terms.
    n, m = turn.ints[0], turn.ints[1]
    for k in range(2):
        start, size, rival = (
            (0, n, part(turn.strategies, n, m)) if k == 0 else (n, m, part(turn.strategies, 0, n))
        )
        x, slopes = part(turn.strategies, start, size), part(turn.payoffs, start, size)
        linear, curvature = part(turn.reals, 2 + start, size), turn.reals[k]
        scale(slopes, 1.0, linear)  # after any spill from the first player's `add_rows`
        add_rows(slopes, rival, part(turn.reals, 2 + n + m + k * n * m, n * m))
        penalty = curvature * dot(x, x) / 2
        own = dot(linear, x) - penalty
        turn.record[k] += dot(slopes, x) - penalty
        turn.record[1 - k] -= own
        turn.record[2 + k] += own
        add(slopes, -curvature, x)


class Saddle(BuiltInGame):
    def __init__(
        self, matrix: Floats, linear: Floats, curvature: Floats, box: Any, names: Any
    ) -> None:
        self._frame(box[0], box[1], matrix.shape, names, "Saddle game")
        self.matrix, self.linear, self.curvature = matrix.copy(), linear, curvature
        x, y = self.split(np.maximum(-self.low, self.high))
        reach = np.r_[np.abs(matrix) @ y + curvature[0] * x, x @ np.abs(matrix) + curvature[1] * y]
        self.lipschitz = np.sqrt(self._by_player((reach + np.abs(linear)) ** 2))
        self._proven(np.ones(2))

    def _by_player(self, terms: Floats) -> Floats:
        return np.add.reduceat(terms, self.starts[:-1], axis=-1)

    def _own_terms(self, z: Floats) -> Floats:
        return self._by_player(z * (self.linear - self.curvature[self.owner] * z / 2))

    def utilities(self, profiles: Floats) -> Floats:
        x, y = self.split(profiles)
        value = (x @ self.matrix * y).sum(-1) + self._own_terms(profiles) @ [1.0, -1.0]
        return np.stack([value, -value], axis=-1)

    def stage(self) -> Stage:
        reals = np.r_[self.curvature, self.linear, self.matrix.T.ravel(), -self.matrix.ravel()]
        return Stage(oppose, np.array([len(self.low)]), reals, np.array(self.shape), record=4)

    def _best(self, mean: Floats, own_terms: Floats) -> tuple[Floats, Floats]:
        (x, y), curvature = self.split(mean), self.curvature[self.owner]
        pull = np.r_[self.matrix @ y, -x @ self.matrix]
        slopes = pull + self.linear
        peak = np.divide(slopes, curvature, where=curvature > 0, out=np.copysign(np.inf, slopes))
        best = np.clip(peak, self.low, self.high)
        return best, self._by_player(pull * best) + self._own_terms(best) - own_terms[::-1]

    def best_responses(self, x: Floats) -> tuple[Floats, Floats]:
        return self._best(x, self._own_terms(x))

    def best_in_hindsight(
        self, mean: Floats, record: Floats, trail: Floats
    ) -> tuple[Floats, Floats]:
        return self._best(mean, record[2:])


def saddle(
    matrix: ArrayLike = ((1.0,),),
    bounds: Sequence[tuple[ArrayLike, ArrayLike]] = ((-1.0, 1.0), (-1.0, 1.0)),
    linear: Sequence[ArrayLike] = (0.0, 0.0),
    curvature: ArrayLike = 0.0,
    players: Sequence[Any] | None = None,
) -> ContinuousGame:
    """Zero-sum and concave-convex: the second player pays x'Ay + b'x + c'y - p|x|²/2 + q|y|²/2.

    Args:
        matrix: A.
        bounds: The `(low, high)` of x and of y, as numbers or arrays.
        linear: b and c, as numbers or arrays.
        curvature: p and q, or one number for both.
        players: The players' names.
    """
    a = inputs.finite("matrix", np.atleast_2d(inputs.floats("matrix", matrix)), ndim=2)
    low, high, sizes = boxes(bounds)
    if len(sizes) != 2 or any(size not in (1, n) for size, n in zip(sizes, a.shape, strict=True)):
        raise InputError(f"bounds must be two boxes that fit a matrix of shape {a.shape}")
    if len(linear := inputs.listed("linear", linear)) != 2:
        raise InputError("linear must be a pair (b, c)")
    copies = np.repeat(np.array(a.shape) // sizes, sizes)
    terms = np.r_[inputs.each("b", linear[0], a.shape[0]), -inputs.each("c", linear[1], a.shape[1])]
    box = np.repeat(low, copies), np.repeat(high, copies)
    game = Saddle(a, terms, inputs.each("curvature", curvature, 2, least=0), box, players)
    (b, c), sides = game.split(terms), list(zip(*map(game.split, box), strict=True))
    return made_by("saddle", game, matrix=a, bounds=sides, linear=[b, -c], curvature=game.curvature)

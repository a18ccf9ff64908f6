"""A concave-convex zero-sum game."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.games.continuous.closed_form import ClosedFormGame
from hannan.games.continuous.game import ContinuousGame, Responses
from hannan.games.continuous.region import Region, read_bounds
from hannan.games.kinds import made_by
from hannan.games.stage import Stage, Turn, rules
from hannan.numerics.memory import part
from hannan.numerics.sums import dot
from hannan.numerics.vectors import add, add_rows, scale


@rules
def oppose(turn: Turn) -> None:
    # `reals` holds both curvatures, both players' linear terms, and the matrix that each faces.
    # After the utilities, the record keeps each player's own terms.
    n, m = turn.ints[0], turn.ints[1]
    for k in range(2):
        if k == 0:
            start, size = 0, n
            rival = part(turn.strategies, n, m)
        else:
            start, size = n, m
            rival = part(turn.strategies, 0, n)
        x = part(turn.strategies, start, size)
        slopes = part(turn.payoffs, start, size)
        linear = part(turn.reals, 2 + start, size)
        curvature = turn.reals[k]
        scale(slopes, 1.0, linear)  # after any spill from the first player's `add_rows`
        add_rows(slopes, rival, part(turn.reals, 2 + n + m + k * n * m, n * m))
        penalty = curvature * dot(x, x) / 2
        own = dot(linear, x) - penalty
        turn.record[k] += dot(slopes, x) - penalty
        turn.record[1 - k] -= own
        turn.record[2 + k] += own
        add(slopes, -curvature, x)


class Saddle(ClosedFormGame):
    """Each player gets her side of x'Ay, plus her own terms, less her rival's own terms."""

    def __init__(
        self,
        matrix: Floats,
        linear: Floats,
        curvature: Floats,
        region: Region,
        players: Iterable[object] | None,
    ) -> None:
        self._lay_out(region, matrix.shape, players, "Saddle game")
        self.matrix = matrix.copy()
        self.linear = linear
        self.curvature = curvature
        largest_x, largest_y = self.split(np.maximum(-self.low, self.high))
        steepest = (
            np.abs(linear)
            + np.r_[
                np.abs(matrix) @ largest_y + curvature[0] * largest_x,
                largest_x @ np.abs(matrix) + curvature[1] * largest_y,
            ]
        )
        self.lipschitz = np.sqrt(self._by_player(steepest**2))
        self._state_weights(np.ones(2))

    def _by_player(self, terms: Floats) -> Floats:
        return np.add.reduceat(terms, self.starts[:-1], axis=-1)

    def _own_terms(self, profiles: Floats) -> Floats:
        """The part of each player's utility that depends on her own action alone."""
        bend = self.curvature[self.owner] * profiles / 2
        return self._by_player(profiles * (self.linear - bend))

    def utilities(self, profiles: Floats) -> Floats:
        x, y = self.split(profiles)
        value = (x @ self.matrix * y).sum(-1) + self._own_terms(profiles) @ [1.0, -1.0]
        return np.stack([value, -value], axis=-1)

    def stage(self) -> Stage:
        reals = np.r_[self.curvature, self.linear, self.matrix.T.ravel(), -self.matrix.ravel()]
        return Stage(oppose, np.array([len(self.low)]), reals, np.array(self.shape), record=4)

    def _best(self, mean: Floats, own_terms: Floats) -> Responses:
        x, y = self.split(mean)
        curvature = self.curvature[self.owner]
        pull = np.r_[self.matrix @ y, -x @ self.matrix]
        slopes = pull + self.linear
        peak = np.divide(slopes, curvature, where=curvature > 0, out=np.copysign(np.inf, slopes))
        best = np.clip(peak, self.low, self.high)
        rivals_terms = own_terms[::-1]
        return Responses(best, self._by_player(pull * best) + self._own_terms(best) - rivals_terms)

    def best_responses(self, x: Floats) -> Responses:
        return self._best(x, self._own_terms(x))

    def best_in_hindsight(self, mean: Floats, record: Floats, trail: Floats) -> Responses:
        return self._best(mean, record[2:])


def saddle(
    matrix: ArrayLike = ((1.0,),),
    bounds: Sequence[tuple[ArrayLike, ArrayLike]] = ((-1.0, 1.0), (-1.0, 1.0)),
    linear: Sequence[ArrayLike] = (0.0, 0.0),
    curvature: ArrayLike = 0.0,
    players: Iterable[object] | None = None,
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
    given, sizes = read_bounds(bounds)
    if len(sizes) != 2 or any(size not in (1, n) for size, n in zip(sizes, a.shape, strict=True)):
        raise InputError(f"bounds must be two boxes that fit a matrix of shape {a.shape}")
    copies = np.repeat(np.array(a.shape) // sizes, sizes)  # an interval serves every coordinate
    region = Region(np.repeat(given.low, copies), np.repeat(given.high, copies))

    pair = inputs.listed("linear", linear)
    if len(pair) != 2:
        raise InputError("linear must be a pair (b, c)")
    b = inputs.each("b", pair[0], a.shape[0])
    c = inputs.each("c", pair[1], a.shape[1])
    bends = inputs.each("curvature", curvature, 2, least=0)

    game = Saddle(a, np.r_[b, -c], bends, region, players)
    boxes = list(zip(game.split(region.low), game.split(region.high), strict=True))
    return made_by("saddle", game, matrix=a, bounds=boxes, linear=[b, c], curvature=bends)

"""What all games with continuous actions offer."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError, brief
from hannan.base.limits import require_memory
from hannan.base.reports import MOST_ROWS, Report, Table, counted, number
from hannan.games.continuous import concavity
from hannan.games.continuous.utility import Utility
from hannan.games.finite.contests import grid_labels
from hannan.games.finite.game import MOST_AXES, FiniteGame
from hannan.games.finite.table import Game
from hannan.games.kinds import AnyGame, player_names
from hannan.games.stage import Stage


class ContinuousGame(AnyGame):
    """A game whose players choose points in intervals or boxes.

    A profile `x` is the players' actions end to end, so it has shape (K,) for intervals.

    Args:
        utility: `utility(x)` returns the K payoffs. It may be compiled with `numba.njit`.
        bounds: A `(low, high)` pair for each player: numbers for an interval, arrays for a box.
        gradient: `gradient(x)` returns, end to end, each player's gradient of her own utility in
            her own action. Without it, gradients come from finite differences.
        weights: Positive weights under which total utility is concave. They are tested, and
            are searched for if not given.
        players: The players' names.
        title: The game's name.

    Attributes:
        low: The least value of each coordinate.
        high: The greatest.
        shape: How many coordinates each player has.
    """

    kind = "continuous"
    concepts = ("nash",)
    # Whether true regret needs every profile played; built-in games keep sums instead.
    needs_trail = True

    def __init__(
        self,
        utility: Callable[[Floats], ArrayLike],
        bounds: Sequence[tuple[ArrayLike, ArrayLike]],
        gradient: Callable[[Floats], ArrayLike] | None = None,
        weights: ArrayLike | None = None,
        players: Sequence[Any] | None = None,
        title: str = "",
    ) -> None:
        self._frame(*boxes(bounds), players, title)
        self._function = Utility(utility, gradient, self.low, self.high, self.owner)
        if weights is not None:
            weights = inputs.each("weights", weights, len(self.shape))
            inputs.real("each weight", weights.min(), above=0)
        self._weights = None if weights is None else weights / np.sum(weights)

    def _frame(self, low: Floats, high: Floats, shape: Any, players: Any, title: str) -> None:
        self.low, self.high, self.shape, self.title = low, high, tuple(shape), str(title)
        self.players = player_names(players, len(self.shape))
        self.owner = np.repeat(np.arange(len(self.shape)), self.shape)
        self.starts = np.cumsum((0, *self.shape))
        # For each player: a bound on her gradient's norm, and her utility's strong concavity.
        self.lipschitz = self.curvature = np.full(len(self.shape), np.nan)

    def split(self, profiles: Floats) -> tuple[Floats, ...]:
        """Each player's part of the last axis."""
        return tuple(np.split(profiles, self.starts[1:-1], axis=-1))

    def profile(self, actions: Any) -> Floats:
        """A checked profile, from its coordinates or from one action for each player."""
        if isinstance(actions, list | tuple) and actions:
            actions = np.concatenate([inputs.floats("an action", a).ravel() for a in actions])
        return self.inside("the profile", inputs.finite("the profile", actions, ndim=1))

    def inside(self, name: str, profiles: Floats) -> Floats:
        if profiles.shape[-1] != len(self.low):
            raise InputError(f"{name} needs {len(self.low)} coordinates, not {profiles.shape[-1]}")
        slack = 1e-9 * (self.high - self.low)
        if (outside := (profiles < self.low - slack) | (profiles > self.high + slack)).any():
            place = inputs.first(outside)
            box = f"[{self.low[place[-1]]:g}, {self.high[place[-1]]:g}]"
            raise InputError(f"{name}{list(place)} is {profiles[place]:g}, outside {box}")
        return np.clip(profiles, self.low, self.high)

    def utility(self, x: ArrayLike) -> Floats:
        """Each player's payoff at a profile."""
        return self.utilities(self.profile(x)[None])[0]

    def gradient(self, x: ArrayLike) -> Floats:
        """Each player's gradient of her own utility in her own action, end to end."""
        return self.gradients(self.profile(x)[None])[0]

    def utilities(self, profiles: Floats) -> Floats:
        """(batch, K) payoffs at (batch, coordinates) profiles."""
        return self._function.values(profiles)

    def gradients(self, profiles: Floats) -> Floats:
        return self._function.slopes(profiles)

    def stage(self) -> Stage:
        """The kernel. Its record starts with each player's total utility."""
        return self._function.stage()

    def best_responses(self, x: Floats) -> tuple[Floats, Floats]:
        """Each player's best action against a profile, end to end, and what it pays her."""
        return self._function.best_fixed(x[None])

    def gains(self, x: Floats) -> Floats:
        """What each player gains by her best response to a profile."""
        return self.best_responses(x)[1] - self.utilities(x[None])[0]

    def best_in_hindsight(
        self, mean: Floats, record: Floats, trail: Floats
    ) -> tuple[Floats, Floats]:
        """The best fixed actions and what they pay per round, from one run's means or trail."""
        return self._function.best_fixed(trail)

    def known_equilibrium(self) -> Floats | None:
        """The Nash equilibrium, where there is a formula for it."""
        return None

    @cached_property
    def ranges(self) -> Floats:
        """Each player's payoff range, estimated from a fixed sample of profiles."""
        draws = np.random.default_rng(0).random((64, len(self.low)))
        draws = np.vstack([draws, draws.round(), 0 * draws[:1], 1 + 0 * draws[:1]])
        return np.ptp(self.utilities(self.low + draws * (self.high - self.low)), axis=0)

    def social_concavity(self, samples: int = 400, seed: int = 0) -> concavity.Verdict:
        """Test numerically whether the game is socially concave: find weights, or a witness."""
        samples = inputs.count("samples", samples, most=10**6)
        return concavity.examine(self, self._weights, samples, inputs.seed(seed))

    @cached_property
    def weights(self) -> Floats | None:
        """Weights that make the game socially concave, or None if it fails the test."""
        return self.social_concavity().weights

    def grids(self, points: Any) -> list[Floats]:
        """Each coordinate's values: `points` of them evenly spaced, or the given ones."""
        if np.isscalar(points):
            points = inputs.count("points", points, least=2)
            require_memory(100.0 * points * len(self.low), "the grid")
            return list(np.linspace(self.low, self.high, points, axis=1))
        values = inputs.listed("points", points)
        values = [values] * len(self.low) if np.isscalar(values[0]) else values
        grids = [inputs.finite("a grid", grid, ndim=1) for grid in values]
        for extreme in np.min, np.max:
            self.inside("the grids", np.array([extreme(grid) for grid in grids]))
        return grids

    def on_grid(self, points: int | Sequence[Any]) -> FiniteGame:
        """The finite game in which each coordinate takes a few values.

        Args:
            points: How many evenly spaced values, or the values, or a list of them for each
                coordinate.
        """
        grids, players = self.grids(points), len(self.shape)
        cells = math.prod(float(len(grid)) for grid in grids)
        require_memory(8 * cells * (3 * players + len(grids)), "the table", "use fewer points")
        if len(grids) > MOST_AXES // 2:
            raise InputError(f"a table can be made for at most {MOST_AXES // 2} coordinates")
        profiles = np.stack(np.meshgrid(*grids, indexing="ij", copy=False), -1).reshape(
            -1, len(grids)
        )
        actions = [
            list(map(", ".join, itertools.product(*map(grid_labels, grids[start:end]))))
            for start, end in itertools.pairwise(self.starts)
        ]
        table = self.utilities(profiles).T.reshape(players, *map(len, actions))
        return Game(table, self.players, actions, self.title)

    def tabulate(self) -> Game:
        raise InputError("a continuous game has no table: in Python, use game.on_grid(points)")

    @property
    def heading(self) -> str:
        """The game in a few words."""
        return f"{self.title or 'Game'} ({counted(len(self.shape), 'player')}, continuous)"

    def _report(self) -> Report:
        sides = zip(
            self.players[:MOST_ROWS], self.split(self.low), self.split(self.high), strict=False
        )
        rows = [[name, *(", ".join(map(number, end[:8])) for end in ends)] for name, *ends in sides]
        return [self.heading, Table(["player", "low", "high"], rows, total=len(self.shape))]


def boxes(bounds: Any) -> tuple[Floats, Floats, list[int]]:
    """Checked bounds: the lows and highs end to end, and each player's number of coordinates."""
    lows, highs = [], []
    for k, pair in enumerate(inputs.listed("bounds", bounds)):
        if len(pair := inputs.listed(f"bounds[{k}], a (low, high) pair,", pair)) != 2:
            raise InputError(f"bounds[{k}] must be a (low, high) pair, not {brief(pair)}")
        size = max(inputs.finite(f"bounds[{k}][{i}]", end).size for i, end in enumerate(pair))
        low, high = (inputs.each(f"bounds[{k}][{i}]", end, size) for i, end in enumerate(pair))
        if (low > high).any():
            raise InputError(f"bounds[{k}] is empty: its low {pair[0]} is above its high {pair[1]}")
        inputs.real(f"the size of bounds[{k}]", max(-low.min(), high.max()), most=1e100)
        lows.append(low)
        highs.append(high)
    return np.concatenate(lows), np.concatenate(highs), [len(low) for low in lows]

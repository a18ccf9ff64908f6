"""What all games with continuous actions offer."""

from __future__ import annotations

import copy
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.limits import require_memory
from hannan.base.reports import MOST_ROWS, Report, Table, counted, number
from hannan.games.continuous import concavity
from hannan.games.continuous.best_response import Responder
from hannan.games.continuous.climbing import Peak
from hannan.games.continuous.region import Region, read_bounds
from hannan.games.continuous.utility import UserFunction, Utility
from hannan.games.finite.game import MOST_AXES, FiniteGame
from hannan.games.finite.grids import grid_labels
from hannan.games.finite.table import Game
from hannan.games.kinds import AnyGame, Recipe, player_names
from hannan.games.stage import Stage

_GOLDEN = 0.6180339887498949  # its multiples spread evenly over a box
_SAMPLES = 400  # chords, in the test of social concavity


class Responses(NamedTuple):
    """The players' best actions, end to end, and what each player's pays her."""

    actions: Floats
    payoffs: Floats


def _responses(peaks: list[Peak]) -> Responses:
    actions = np.concatenate([peak.point for peak in peaks])
    return Responses(actions, np.array([peak.height for peak in peaks]))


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
        exact_best_responses: Whether gaps and regrets come from formulas. For your own utility
            they come from a search, which can only understate them.
    """

    kind = "continuous"
    concepts = ("nash",)
    # Whether true regret needs every profile played; built-in games keep sums instead.
    needs_trail = True
    exact_best_responses = False

    def __init__(
        self,
        utility: UserFunction,
        bounds: Sequence[tuple[ArrayLike, ArrayLike]],
        gradient: UserFunction | None = None,
        weights: ArrayLike | None = None,
        players: Iterable[object] | None = None,
        title: str = "",
    ) -> None:
        region, shape = read_bounds(bounds)
        self._lay_out(region, shape, players, title)
        self._utility = Utility(utility, gradient, region, self.owner)
        self.is_noisy = self._utility.is_noisy
        self._given_weights: Floats | None = None
        if weights is not None:
            given = inputs.each("weights", weights, len(shape))
            inputs.real("each weight", given.min(), above=0)
            self._given_weights = given / given.sum()

    def _lay_out(
        self, region: Region, shape: Sequence[int], players: Iterable[object] | None, title: str
    ) -> None:
        self.region = region
        self.low, self.high = region
        self.shape = tuple(shape)
        self.title = str(title)
        self.players = player_names(players, len(shape))
        # The player to whom each coordinate belongs, and where each player's coordinates start.
        self.owner = np.repeat(np.arange(len(shape)), shape)
        self.starts = np.cumsum((0, *shape))
        # For each player, if known: a bound on her gradient's norm, and her strong concavity.
        self.lipschitz = np.full(len(shape), np.nan)
        self.curvature = np.full(len(shape), np.nan)

    def split(self, profiles: Floats) -> tuple[Floats, ...]:
        """Each player's part of the last axis."""
        return tuple(np.split(profiles, self.starts[1:-1], axis=-1))

    def mean_action(self, player: int, strategies: Floats) -> Floats | None:
        return strategies[..., 0] if self.shape[player] == 1 else None

    def action_columns(self, actions: np.ndarray | None) -> dict[str, np.ndarray]:
        """With boxes, `action_1`, `action_2`, ... hold the coordinates, and NaN past a player's."""
        assert actions is not None
        if max(self.shape) == 1:
            return {"action": actions}
        columns = {}
        for i in range(max(self.shape)):
            entries = actions[..., np.minimum(self.starts[:-1] + i, len(self.low) - 1)]
            columns[f"action_{i + 1}"] = np.where(i < np.array(self.shape), entries, np.nan)
        return columns

    def profile(self, actions: object) -> Floats:
        """A checked profile, from its coordinates or from one action for each player."""
        if isinstance(actions, list | tuple) and actions:
            actions = np.concatenate([inputs.floats("an action", a).ravel() for a in actions])
        return self.inside("the profile", inputs.finite("the profile", actions, ndim=1))

    def inside(self, name: str, profiles: Floats) -> Floats:
        """Profiles checked against the box, and moved into it if only rounding left it."""
        if profiles.shape[-1] != len(self.low):
            raise InputError(f"{name} needs {len(self.low)} coordinates, not {profiles.shape[-1]}")
        slack = 1e-9 * np.minimum(self.region.sides, np.maximum(np.abs(profiles), 1.0))
        outside = (profiles < self.low - slack) | (profiles > self.high + slack)
        if outside.any():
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
        return self._utility.values(profiles)

    def gradients(self, profiles: Floats) -> Floats:
        return self._utility.slopes(profiles)

    def stage(self) -> Stage:
        """The kernel. Its record starts with each player's total utility."""
        return self._utility.stage()

    def best_responses(self, x: Floats) -> Responses:
        """Each player's best action against a profile, and what it pays her."""
        return _responses([player.best_response(x) for player in self._responders()])

    def after_response(self, x: Floats, player: int) -> Floats:
        """The profile once one player has moved to her best response."""
        moved = x.copy()
        moved[self.owner == player] = Responder(self._utility, player).best_response(x).point
        return moved

    def gains(self, x: Floats) -> Floats:
        """What each player gains by her best response to a profile."""
        payoffs = self.utilities(self._utility.repeated(x)).mean(axis=0)
        return self.best_responses(x).payoffs - payoffs

    def best_in_hindsight(self, mean: Floats, record: Floats, trail: Floats) -> Responses:
        """The best fixed actions and what they pay per round, in one run.

        Args:
            mean: The mean profile.
            record: The kernel's record, per round.
            trail: Every profile played, if the game `needs_trail`.
        """
        return _responses([player.best_in_hindsight(mean, trail) for player in self._responders()])

    def hindsight(
        self, player: int, mean: Floats, record: Floats, trail: Floats
    ) -> Callable[[Floats], Floats]:
        """A function from a batch of one player's fixed actions to what each pays per round.

        The arguments are those of `best_in_hindsight`.
        """
        return self.paid_against(player, trail)

    def paid_against(self, player: int, profiles: Floats) -> Callable[[Floats], Floats]:
        """A function from a batch of one player's actions to what each pays against profiles."""
        own = self.owner == player

        def paid(actions: Floats) -> Floats:
            means = np.empty(len(actions))
            for i, action in enumerate(actions):
                played = profiles.copy()
                played[:, own] = action
                means[i] = self.utilities(played)[:, player].mean()
            return means

        return paid

    def _responders(self) -> Iterable[Responder]:
        return (Responder(self._utility, k) for k in range(len(self.shape)))

    def until(self, deadline: float) -> ContinuousGame:
        """The same game, which raises `OutOfTime` once `time.monotonic()` passes a deadline."""
        hurried = copy.copy(self)
        hurried._utility = self._utility.until(deadline)
        return hurried

    def known_equilibrium(self) -> Floats | None:
        """The Nash equilibrium, where there is a formula for it."""
        return None

    @cached_property
    def ranges(self) -> Floats:
        """Each player's payoff range, estimated from a fixed sample of profiles."""
        draws = np.random.default_rng(0).random((64, len(self.low)))
        profiles = np.vstack([self.region.at(draws), self.region.at(draws.round()), *self.region])
        return np.ptp(self.utilities(profiles), axis=0)

    def social_concavity(self, samples: int = _SAMPLES, seed: int = 0) -> concavity.Verdict:
        """Test numerically whether the game is socially concave: find weights, or a witness."""
        samples = inputs.count("samples", samples, most=10**6)
        return concavity.examine(self, self._given_weights, samples, inputs.seed(seed))

    @cached_property
    def weights(self) -> Floats | None:
        """Weights that make the game socially concave, or None if it fails the test."""
        verdict = self.social_concavity()
        if not verdict and self._given_weights is not None:
            # Wrong weights must not pass for a verdict on the game.
            found = concavity.examine(self, None, _SAMPLES, 0).weights
            if found is not None:
                raise InputError(
                    f"the given weights do not make total utility concave, though {_listed(found)} "
                    "do: give those, or none"
                )
        return verdict.weights

    def grids(self, points: object) -> list[Floats]:
        """Each coordinate's values: `points` of them evenly spaced, or the given ones."""
        if np.isscalar(points):
            count = inputs.count("points", points, least=2)
            require_memory(100.0 * count * len(self.low), "the grid")
            return list(np.linspace(self.low, self.high, count, axis=1))
        values = inputs.listed("points", points)
        if np.isscalar(values[0]):
            values = [values] * len(self.low)
        grids = [inputs.finite("a grid", grid, ndim=1) for grid in values]
        self.inside("the grids", np.array([grid.min() for grid in grids]))
        self.inside("the grids", np.array([grid.max() for grid in grids]))
        return grids

    def on_grid(self, points: int | Sequence[ArrayLike]) -> FiniteGame:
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
        mesh = np.meshgrid(*grids, indexing="ij", copy=False)
        profiles = np.stack(mesh, axis=-1).reshape(-1, len(grids))
        actions = []
        for start, end in itertools.pairwise(self.starts):
            labels = [grid_labels(grid) for grid in grids[start:end]]
            actions.append([", ".join(action) for action in itertools.product(*labels)])
        table = self.utilities(profiles).T.reshape(players, *map(len, actions))
        return Game(table, self.players, actions, self.title)

    def to_recipe(self) -> Recipe:
        """No file holds a user's utility. Its values at a few profiles tell it from another."""
        if self.recipe is not None:
            return self.recipe
        shares = np.arange(1, 5)[:, None] * np.arange(1, len(self.low) + 1) * _GOLDEN % 1
        probe = self.utilities(self.low + shares * (self.high - self.low))
        if self.is_noisy:  # its values never repeat
            probe = np.zeros_like(probe)
        return Recipe("own", {"low": self.low, "high": self.high, "probe": probe})

    def tabulate(self) -> Game:
        raise InputError("a continuous game has no table: in Python, use game.on_grid(points)")

    @property
    def heading(self) -> str:
        """The game in a few words."""
        return f"{self.title or 'Game'} ({counted(len(self.shape), 'player')}, continuous)"

    def _report(self) -> Report:
        lows, highs = self.split(self.low), self.split(self.high)
        rows = [
            [name, _listed(lows[k]), _listed(highs[k])]
            for k, name in enumerate(self.players[:MOST_ROWS])
        ]
        return [self.heading, Table(["player", "low", "high"], rows, total=len(self.shape))]


def _listed(coordinates: Floats) -> str:
    return ", ".join(map(number, coordinates[:8]))


def put_on_grid(game: ContinuousGame, points: Sequence[ArrayLike], players: object) -> FiniteGame:
    """`game.on_grid(points)`, as a recipe calls it. The players are the game's own."""
    return game.on_grid(points)

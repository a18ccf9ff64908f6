"""How far a given way of playing is from equilibrium."""

from __future__ import annotations

import functools
import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.reports import Printable, Report, Table, number
from hannan.formats.interop import as_game
from hannan.games.continuous.game import ContinuousGame
from hannan.games.finite.game import FiniteGame
from hannan.games.finite.table import own_axis_last
from hannan.games.kinds import AnyGame
from hannan.regret import definitions
from hannan.regret.deviation import Deviation, best_action, best_swap


class Mixture(NamedTuple):
    """Draw a component by `weights`; then each player draws from her row of `strategies`."""

    weights: Floats
    strategies: tuple[Floats, ...]


def product(strategies: Any) -> Mixture:
    return Mixture(np.ones(1), tuple(strategy[None] for strategy in strategies))


class Check(Printable):
    """The gains from deviating, in the game's units.

    Attributes:
        strategies: Each player's mixture, marginal or continuous action.
    """

    concepts: tuple[str, ...] = definitions.CONCEPTS
    game: Any
    strategies: tuple[Floats, ...]

    @property
    def payoffs(self) -> Floats:
        """(K,): each player's expected payoff."""
        raise NotImplementedError

    def gains(self, concept: str = "nash") -> Floats:
        """(K,): the most that each player gains by a deviation of the concept's kind."""
        raise NotImplementedError

    def relative_gap(self, concept: str) -> float:
        """The gap, with each player's gain as a share of her payoff range."""
        raise NotImplementedError

    def deviation(self, concept: str = "nash") -> Deviation:
        """The best deviation; for "correlated", the largest swap of the player who gains most."""
        raise NotImplementedError

    def gap(self, concept: str = "nash") -> float:
        """The most that any player gains by deviating: "nash", "correlated" or "coarse"."""
        return float(definitions.gap(self.gains(concept)))

    def to_dict(self) -> dict[str, Any]:
        """The results by name, as `hannan audit --distribution --json` prints them."""
        return {
            "players": self.game.players,
            "payoffs": self.payoffs,
            "strategies": self.strategies,
            "gap": {concept: self.gap(concept) for concept in self.concepts},
            "deviation": {concept: self.deviation(concept)._asdict() for concept in self.concepts},
        }

    def _report(self) -> Report:
        gaps = [[concept, number(self.gap(concept))] for concept in self.concepts]
        words = [f"{concept.title()}: {self.deviation(concept)}" for concept in self.concepts]
        return [self.game.heading, Table(["equilibrium", "gap"], gaps), *words]


class FiniteCheck(Check):
    def __init__(self, game: FiniteGame, play: Mixture | Floats) -> None:
        self.game, self.play = game, play
        self._independent = isinstance(play, Mixture) and len(play.weights) == 1

    @cached_property
    def strategies(self) -> tuple[Floats, ...]:  # type: ignore[override]
        if isinstance(self.play, Mixture):
            return tuple(self.play.weights @ rows for rows in self.play.strategies)
        return tuple(self._weights(k).sum(axis=0) for k in range(self.play.ndim))

    @property
    def joint(self) -> Floats:
        if not isinstance(self.play, Mixture):
            return self.play.copy()
        self.game.require_table("the joint table", 3, "use strategies and mixture")
        weights, strategies = self.play
        parts = zip(weights, *strategies, strict=True)
        return functools.reduce(np.add, (functools.reduce(np.multiply.outer, x) for x in parts))

    def _weights(self, k: int) -> Floats:
        if isinstance(self.play, Mixture):
            return self.play.weights[:, None] * self.play.strategies[k]
        return own_axis_last(self.play, k).reshape(-1, self.game.shape[k])

    @cached_property
    def _against_marginals(self) -> list[Floats]:
        return self.game.action_payoffs([strategy[None] for strategy in self.strategies])

    @cached_property
    def _faced(self) -> list[Floats]:
        """What each player's actions pay in each situation that `_weights` lists."""
        if self._independent:
            return self._against_marginals
        if isinstance(self.play, Mixture):
            return self.game.action_payoffs(self.play.strategies)
        table = self.game.tabulate()
        return [table.faced_by(k, self.game.units) for k in range(self.play.ndim)]

    @property
    def payoffs(self) -> Floats:
        origin, unit = self.game.units
        return origin + unit * [np.vdot(self._weights(k), x) for k, x in enumerate(self._faced)]

    def action_payoffs(self) -> tuple[Floats, ...]:
        origin, unit = self.game.units
        return tuple(origin[k] + unit[k] * x[0] for k, x in enumerate(self._against_marginals))

    def _action_gains(self, k: int, concept: str) -> Floats:
        if concept == "nash" or self._independent:
            return definitions.action_gains(self.strategies[k][None], self._against_marginals[k])
        return definitions.action_gains(self._weights(k), self._faced[k], total=True)

    def _rows(self, k: int) -> Any:
        return definitions.deviation_rows(self._weights(k), self._faced[k])

    def _gains(self, concept: str) -> Floats:
        # When play is independent, one's own action tells nothing, so swaps add nothing.
        if definitions.concept_name(concept) == "correlated" and not self._independent:
            sizes = enumerate(self.game.shape)
            return np.array(
                [definitions.regrets(self._rows(k), n)[definitions.SWAP] for k, n in sizes]
            )
        return np.array([self._action_gains(k, concept).max() for k in range(len(self.strategies))])

    def gains(self, concept: str = "nash") -> Floats:
        return self._gains(concept) * self.game.units[1]

    def relative_gap(self, concept: str) -> float:
        low, high = self.game.limits
        return float(
            definitions.gap(self._gains(concept) / np.where(high > low, high - low, np.inf))
        )

    def deviation(self, concept: str = "nash") -> Deviation:
        k = int(self.gains(concept).argmax())
        who = self.game.players[k], self.game.actions[k]
        if concept == "correlated":
            best = best_swap(*who, self._rows(k))
        else:
            best = best_action(*who, self._action_gains(k, concept).ravel())
        return best._replace(gain=float(best.gain * self.game.units[1][k]))


class ContinuousCheck(Check):
    concepts = ("nash",)

    def __init__(self, game: ContinuousGame, profile: Floats) -> None:
        self.game, self.play, self.strategies = game, profile, game.split(profile.copy())

    @property
    def joint(self) -> Floats:
        raise InputError("a continuous game has no joint table: use strategies")

    @property
    def payoffs(self) -> Floats:
        return self.game.utilities(self.play[None])[0]

    @cached_property
    def _best(self) -> tuple[Floats, Floats]:
        return self.game.best_responses(self.play)

    def gains(self, concept: str = "nash") -> Floats:
        definitions.concept_name(concept)  # at a single profile, the concepts agree
        return self._best[1] - self.payoffs

    def relative_gap(self, concept: str) -> float:
        ranges = self.game.ranges
        return float(definitions.gap(self.gains() / np.maximum(ranges, 1e-300)))

    def deviation(self, concept: str = "nash") -> Deviation:
        k = int((gains := self.gains(concept)).argmax())
        return Deviation(self.game.players[k], float(gains[k]), self.game.split(self._best[0])[k])


def examine(game: AnyGame, play: Any) -> FiniteCheck | ContinuousCheck:
    """Check play that is already clean."""
    return FiniteCheck(game, play) if isinstance(game, FiniteGame) else ContinuousCheck(game, play)


def check(game: AnyGame, play: Any) -> Check:
    """Measure how far a way of playing is from equilibrium.

    Args:
        game: A finite or continuous game.
        play: A joint distribution (n1, ..., nK), a mixture for each player, a `Mixture` of such
            profiles, or an `Equilibrium`. In a continuous game, a profile.
    """
    game, play = as_game(game), getattr(play, "play", play)
    if isinstance(game, ContinuousGame):
        return ContinuousCheck(game, game.profile(play))
    return FiniteCheck(game, _distribution(game, play))


def _distribution(game: FiniteGame, play: Any) -> Mixture | Floats:
    players, play = len(game.shape), inputs.by_label("the distribution", play, *game.actions)
    if isinstance(play, list | tuple) and len(play) == players and not isinstance(play, Mixture):
        play = [inputs.by_label("a mixture", *own) for own in zip(play, game.actions, strict=True)]
    if isinstance(play, Mixture):
        weights = inputs.distribution("weights", inputs.finite("weights", play.weights, ndim=1))
        given = inputs.listed("strategies", play.strategies)
        tables = [inputs.finite("strategies", table, ndim=2) for table in given]
        if [table.shape for table in tables] != [(len(weights), n) for n in game.shape]:
            raise InputError("a Mixture needs a (components, actions) table for each player")
        if any(t.min() < 0 or np.abs(t.sum(axis=1) - 1).max() > 1e-6 for t in tables):
            raise InputError("each row of a Mixture's strategies must be a distribution")
        return Mixture(weights, tuple(table / table.sum(axis=1)[:, None] for table in tables))
    if isinstance(play, np.ndarray) and play.shape == game.shape and len(play) != players:
        return inputs.distribution("the joint distribution", play)
    parts = [inputs.finite("the distribution", part) for part in inputs.listed("play", play)]
    # Two players' mixtures can have the shape of a joint table, but they sum to 2.
    like_joint = [part.shape for part in parts] == [game.shape[1:]] * game.shape[0]
    if like_joint and not (players == 2 and math.isclose(sum(map(np.sum, parts)), 2, abs_tol=0.1)):
        return inputs.distribution("the joint distribution", parts)
    if len(parts) != players or any(part.ndim != 1 for part in parts):
        raise InputError(
            f"play must be a joint distribution of shape {game.shape[:12]}, or a mixture for each "
            f"of the {players} players; from a run, take one, as in run.joint[0]"
        )
    sizes = enumerate(zip(parts, game.shape, strict=True))
    return product(inputs.distribution(f"mixture {k}", part, (n,)) for k, (part, n) in sizes)

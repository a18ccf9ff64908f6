"""How far play in a finite game is from equilibrium."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator
from functools import cached_property
from typing import Self, cast

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.base.reports import Report, Table
from hannan.equilibria.evidence import Check
from hannan.equilibria.finite_play import carried_over, read_play
from hannan.equilibria.finite_tables import joint_table, ranking_table, strategy_table
from hannan.equilibria.mixture import FinitePlay, Mixture, product
from hannan.equilibria.small_tables import small_table
from hannan.equilibria.spreads import NEAR_ENOUGH, ROUNDING, forgiven, ordinary_spans, usual_spans
from hannan.games.finite.game import FiniteGame
from hannan.games.finite.table import own_axis_last
from hannan.games.kinds import AnyGame
from hannan.regret import definitions
from hannan.regret.deviation import Deviation, best_action, best_swap

_MOST_CELLS_LISTED, _MOST_PLAYERS_LISTED = 10**4, 19  # for the joint table of a mixture
_MOST_CELLS_WEIGHED = 10**7


class FiniteCheck(Check):
    """A situation is a component of a mixture, or in a joint table a profile of the others."""

    game: FiniteGame
    play: FinitePlay

    @classmethod
    def _read(cls, game: AnyGame, given: object) -> Self:
        game = cast(FiniteGame, game)
        table = small_table(game)
        play = None if table is None else table.read(given)
        return cls(game, read_play(game, given) if play is None else play)

    def _carried_to(self, game: AnyGame) -> Check | None:
        play = carried_over(self.play, self.game, cast(FiniteGame, game))
        return None if play is None else FiniteCheck(game, play)

    @property
    def _mixture(self) -> Mixture | None:
        return self.play if isinstance(self.play, Mixture) else None

    @property
    def _independent(self) -> bool:
        return isinstance(self.play, Mixture) and len(self.play.weights) == 1

    @cached_property
    def strategies(self) -> tuple[Floats, ...]:
        if isinstance(self.play, Mixture):
            return tuple(self.play.weights @ rows for rows in self.play.strategies)
        return tuple(weights.sum(axis=0) for weights in self._weights)

    @property
    def joint(self) -> Floats:
        if not isinstance(self.play, Mixture):
            return self.play.copy()
        self.game.require_table("the joint table", 3, "use strategies and mixture")
        joint = np.zeros(self.game.shape)
        for component in zip(self.play.weights, *self.play.strategies, strict=True):
            joint += functools.reduce(np.multiply.outer, component)
        return joint

    @cached_property
    def _weights(self) -> list[Floats]:
        """For each player, the probability of each situation together with each of her actions."""
        if isinstance(self.play, Mixture):
            return [self.play.weights[:, None] * rows for rows in self.play.strategies]
        sizes = enumerate(self.game.shape)
        return [own_axis_last(self.play, k).reshape(-1, n) for k, n in sizes]

    @cached_property
    def _against_marginals(self) -> list[Floats]:
        return self.game.action_payoffs([strategy[None] for strategy in self.strategies])

    @cached_property
    def _faced(self) -> list[Floats]:
        """For each player, what each of her actions pays in each situation."""
        if self._independent:
            return self._against_marginals
        if isinstance(self.play, Mixture):
            return self.game.action_payoffs(self.play.strategies)
        table = self.game.tabulate()
        return [table.faced_by(k, self.game.units) for k in range(self.play.ndim)]

    @property
    def payoffs(self) -> Floats:
        origin, unit = self.game.units
        return origin + unit * list(map(np.vdot, self._weights, self._faced))

    def action_payoffs(self) -> tuple[Floats, ...]:
        origin, unit = self.game.units
        answers = enumerate(self._against_marginals)
        return tuple(origin[k] + unit[k] * paid[0] for k, paid in answers)

    def _action_gains(self, k: int, concept: str) -> Floats:
        """What player k gains by always playing each action."""
        if concept == "nash" or self._independent:
            strategy = self.strategies[k][None]
            return definitions.action_gains(strategy, self._against_marginals[k])[0]
        return definitions.action_gains(self._weights[k], self._faced[k], total=True)

    def _swaps(self, k: int) -> Iterator[tuple[Ints, Floats]]:
        return definitions.deviation_rows(self._weights[k], self._faced[k])

    def _gain(self, k: int, concept: str) -> float:
        """In the game's `units`."""
        # When play is independent, one's own action tells nothing, so swaps add nothing.
        if concept == "correlated" and not self._independent:
            return definitions.regrets(self._swaps(k), self.game.shape[k])[definitions.SWAP]
        return self._action_gains(k, concept).max()

    def _gains(self, concept: str) -> list[float]:
        concept = definitions.concept_name(concept)
        table = small_table(self.game)
        gains = None if table is None else table.gains(self.play, concept)
        if gains is None:
            units = enumerate(self.game.units[1].tolist())
            gains = [unit * float(self._gain(k, concept)) for k, unit in units]
        return gains

    def gains(self, concept: str = "nash") -> Floats:
        return np.array(self._gains(concept))

    def gap(self, concept: str = "nash") -> float:
        return max(0.0, *self._gains(concept))

    def relative_gap(self, concept: str) -> float:
        """Gains count against her range, and beside huge payoffs against what is ordinary."""
        lows, highs = self.game.low.tolist(), self.game.high.tolist()
        spans = ordinary_spans(self.game)
        # In a joint table, the tiny weights that meet a huge payoff blur the rivals' gains too.
        is_blurred = any(spans) and self._mixture is None
        gap = 0.0
        for k, gain in enumerate(self._gains(concept)):
            if gain <= 0 or highs[k] == lows[k]:
                continue
            if not math.isfinite(gain):
                return math.inf
            half_range = highs[k] / 2 - lows[k] / 2  # which cannot overflow
            share = gain / 2 / half_range if half_range else 1.0
            span = spans[k]
            gap = max(gap, forgiven(share) if span is None and is_blurred else share)
            if span is not None and forgiven(gain / span.spread):
                stake = self._stake(k, concept) * self.game.units[1][k]
                gap = max(gap, forgiven(gain / max(span.spread, stake)))
        return gap

    def _stake(self, k: int, concept: str) -> float:
        """What player k's best deviation wins and loses in all. Rounding grows with it.

        If she really weighs huge payoffs against each other, then they are what is ordinary.
        """
        game = self.game
        if not game.has_table or game.cells > _MOST_CELLS_WEIGHED:
            # Only what rounding leaves of her expected payoff is excused.
            return ROUNDING / NEAR_ENOUGH * abs(np.vdot(self._weights[k], self._faced[k]))
        play = product(self.strategies) if concept == "nash" else self.play
        spelled_out = FiniteCheck(game, FiniteCheck(game, play).joint)
        weights, faced = spelled_out._weights[k], spelled_out._faced[k]
        instead = np.arange(game.shape[k])
        if concept == "correlated":
            for told, gains in spelled_out._swaps(k):
                instead[told] = gains.argmax(axis=1)
        else:
            instead[:] = self._action_gains(k, concept).argmax()
        return float(np.vdot(weights, np.abs(faced[:, instead] - faced)))

    def deviation(self, concept: str = "nash") -> Deviation:
        k = int(self.gains(concept).argmax())
        player, labels = self.game.players[k], self.game.actions[k]
        if concept == "correlated":
            best = best_swap(player, labels, self._swaps(k))
        else:
            best = best_action(player, labels, self._action_gains(k, concept))
        return best._replace(gain=float(best.gain * self.game.units[1][k]))

    def _play_report(self) -> Report:
        if not isinstance(self.play, Mixture):
            return [joint_table(self.game, self.play)]
        report: Report = [strategy_table(self.game, self.strategies)]
        if not self._independent:
            report.append(f"These are the marginals of {len(self.play.weights):,} mixed profiles.")
        return report

    def _play_facts(self) -> dict[str, object]:
        facts: dict[str, object] = {"actions": self.game.actions}
        if isinstance(self.play, Mixture) and not self._independent:
            copies = tuple(rows.copy() for rows in self.play.strategies)
            facts["mixture"] = {"weights": self.play.weights.copy(), "strategies": copies}
        few_players = len(self.game.shape) <= _MOST_PLAYERS_LISTED
        if self._mixture is None or (self.game.cells <= _MOST_CELLS_LISTED and few_players):
            facts["joint"] = self.joint
        return facts

    def _ranking(self, tol: float) -> list[Table]:
        game = self.game
        tables = []
        for k, paid in enumerate(self.action_payoffs()):
            tie = 10 * tol * usual_spans(game)[k].spread
            tables.append(ranking_table(game, k, paid, self.strategies[k], tie))
        # Agents who face each other need ranking only once.
        is_duel = getattr(game, "is_constant_sum", False) and len(set(game.actions)) == 1
        if is_duel and np.ptp(self.strategies, axis=0).max() < 1e-6:
            return tables[:1]
        return tables

"""The scores of play in a finite game."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.dynamics.match_scores import MatchScores
from hannan.dynamics.scores import ALL, END
from hannan.engine.match import Match
from hannan.engine.plan import SAMPLED
from hannan.engine.recount import deviations_from_joint
from hannan.engine.seating import finite_settings
from hannan.games.finite.game import FiniteGame
from hannan.games.finite.table import own_axis_last
from hannan.learners.contract.bounds import Seen
from hannan.learners.contract.learner import Learner
from hannan.learners.contract.schedule import Amount
from hannan.regret import definitions
from hannan.regret.deviation import Deviation, best_action, best_swap


class EndedEra(NamedTuple):
    """A game that a shock has ended, and the (runs,) rounds that had been scored by then."""

    game: FiniteGame
    end: Floats

    def without(self, skipped: Floats) -> EndedEra:
        """The same era, once each run's first `skipped` rounds are no longer scored."""
        return EndedEra(self.game, np.maximum(self.end - skipped, 0))


class FiniteScores(MatchScores):
    game: FiniteGame
    kinds = definitions.KINDS
    concepts = ("coarse", "correlated", "nash")

    def __init__(
        self,
        game: FiniteGame,
        learners: Sequence[Learner],
        match: Match,
        bounded_until: Amount = math.inf,
        ended: Sequence[EndedEra] = (),
    ) -> None:
        super().__init__(game, learners, match, bounded_until)
        self._ended = ended

    def joint(self) -> Floats:
        if not self.match.plan.joint:
            raise InputError(
                f"the joint table of this game would have {self.game.cells:.3g} cells for each "
                "run, so it was not kept: use average, last, payoffs, regret and gap instead"
            )
        return (self.match["joint"] / self.rounds(END)[:, 0]).reshape(self.runs, *self.game.shape)

    def payoffs(self, when: slice) -> Floats:
        origin, unit = self.game.units
        return origin + unit * self.mean("earned", when)

    def averages(self, when: slice) -> list[Floats]:
        return self.match.layout.split_totals(self.mean("totals", when))

    def _tallied_regret(self, kind: str, when: slice) -> Floats:
        """In the kernels' units."""
        regrets = self.match.tallied("regrets")[:, when]
        return regrets[..., self.kinds.index(kind) :: len(self.kinds)] / self.rounds(when)

    def regret(self, kind: str, when: slice) -> Floats:
        regrets = self._tallied_regret(kind, when)
        if kind != "external":
            for k, found in self.once(self._regrets_from_joint, when).items():
                regrets[:, -found.shape[1] :, k] = found[..., self.kinds.index(kind)]
        return regrets * self.game.units[1]

    def _regrets_from_joint(self, when: slice) -> dict[int, Floats]:
        """(runs or 1, marks, 3) regrets of the players whose deviation matrices were not kept."""
        match = self.match
        found = {}
        if match.plan.joint_history:
            counts = match.tallied("joint")[: match.distinct, when]
        else:
            counts = match["joint"][: match.distinct, None]
        rounds = self.rounds(when)[: match.distinct, -counts.shape[1] :]
        for k in np.flatnonzero(match.plan.deviation_rows < self.game.shape).tolist():
            n = self.game.shape[k]
            faced = self.game.tabulate().faced_by(k)
            tables = own_axis_last(counts.reshape(-1, *self.game.shape), k + 1)
            totals = [
                definitions.regrets(definitions.deviation_rows(table.reshape(-1, n), faced), n)
                for table in tables
            ]
            found[k] = np.reshape(totals, (len(counts), -1, len(self.kinds))) / rounds
        return found

    def guaranteed(self, kind: str, when: slice) -> Floats:
        # A bound lasts only while payoffs stay within the first game's range.
        first = self._ended[0].game if self._ended else self.game
        origin, unit = self.game.units
        low, high = (first.low - origin) / unit, (first.high - origin) / unit
        span = high - low
        rounds = self.rounds(when)
        best = self.mean("earned", when) + self._tallied_regret("external", when)
        best_loss = rounds * np.clip((high - best) / np.where(span > 0, span, np.inf), 0, 1)

        sampled = self.match.plan.feedback == SAMPLED
        basis = "realized" if sampled else "mixed"
        binary = self.game.binary & (sampled and not self._ended)
        settings = finite_settings(self.game, self.learners)
        alike: dict[tuple[int, int, bool], list[int]] = {}  # one call serves such players
        for k, learner in enumerate(self.learners):
            alike.setdefault((id(learner), self.game.shape[k], binary[k]), []).append(k)
        bounds = np.full_like(best, np.nan)
        for players in alike.values():
            k = players[0]
            seen = Seen(rounds, best_loss[:, :, players], binary[k])
            bounds[:, :, players] = self.learners[k].implied_bound(settings[k], seen, kind, basis)
        with np.errstate(over="ignore"):
            return bounds / rounds * span * unit

    def nash_gains(self, when: slice) -> Floats:
        """After a shock, in the game whose payoffs are the mean of those that were met."""
        averages = [mean.reshape(-1, mean.shape[-1]) for mean in self.averages(when)]
        gains = [np.zeros(mean.shape) for mean in averages]
        for game, shares in self._shares(when):
            for k, paid in enumerate(game.action_payoffs(averages)):
                gains[k] += definitions.action_gains(averages[k], paid) * game.units[1][k] * shares
        return np.stack([x.max(-1) for x in gains], axis=-1).reshape(self.runs, -1, len(gains))

    def _shares(self, when: slice) -> list[tuple[FiniteGame, Floats]]:
        """Each game that was met, with its (runs x marks, 1) share of the rounds."""
        rounds = self.rounds(when)[..., 0]
        shares: dict[FiniteGame, Floats] = {}
        before = np.zeros(rounds.shape)
        for game, end in [*self._ended, (self.game, np.full(self.runs, np.inf))]:
            through = np.minimum(rounds, end[:, None]) / rounds
            shares[game] = shares.get(game, 0.0) + (through - before).reshape(-1, 1)
            before = through
        return [(game, share) for game, share in shares.items() if share.any()]

    def total_regrets(self) -> Floats:
        """(runs or 1, marks, K, kinds) in the kernels' units, with those that joint play gives."""
        tallied = self.match.tallied("regrets")[: self.match.distinct]
        totals = tallied.reshape(*tallied.shape[:2], len(self.game.shape), len(self.kinds)).copy()
        if not len(self.marks):
            return totals
        for k, found in self._regrets_from_joint(ALL).items():
            marks = slice(-found.shape[1], None)
            totals[:, marks, k, 1:] = (found * self.rounds(ALL)[: len(found), marks])[..., 1:]
        return totals

    def deviation_matrices(self, player: int) -> Floats:
        """(runs, n, n) in the kernels' units."""
        kept = self.match.layout.deviations_of(self.match.memory, player)
        if kept.shape[1] == self.game.shape[player]:
            return kept
        return deviations_from_joint(self.match, self.game, player)

    def deviation(self, kind: str, player: int) -> Deviation:
        game, match = self.game, self.match
        n = game.shape[player]
        name, labels = game.players[player], game.actions[player]
        rows = match.layout.deviations_of(match.memory, player)[0]
        if kind == "external":
            best = best_action(name, labels, rows.sum(axis=0))
        elif len(rows) == n:
            best = best_swap(name, labels, [(np.arange(n), rows)])
        else:
            counts = own_axis_last(match["joint"][0].reshape(game.shape), player).reshape(-1, n)
            blocks = definitions.deviation_rows(counts, game.tabulate().faced_by(player))
            best = best_swap(name, labels, blocks)
        gain = best.gain / self.rounds(END)[0, 0, 0] * game.units[1][player]
        return best._replace(gain=float(gain))

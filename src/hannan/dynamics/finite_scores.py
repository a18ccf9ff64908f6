"""The scores of play in a finite game."""

from __future__ import annotations

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.dynamics.match_scores import MatchScores
from hannan.dynamics.scores import END
from hannan.engine.plan import SAMPLED
from hannan.engine.seating import finite_settings
from hannan.games.finite.game import FiniteGame
from hannan.games.finite.table import own_axis_last
from hannan.learners.contract.bounds import Seen
from hannan.regret import definitions
from hannan.regret.deviation import Deviation, best_action, best_swap


class FiniteScores(MatchScores):
    game: FiniteGame
    kinds = definitions.KINDS
    concepts = ("coarse", "correlated", "nash")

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
        match, found = self.match, {}
        if match.plan.joint_history:
            counts = match.tallied("joint")[: match.distinct, when]
        else:
            counts = match["joint"][: match.distinct, None]
        rounds = self.rounds(when)[: match.distinct, -counts.shape[1] :]
        for k in np.flatnonzero(match.plan.deviation_rows < self.game.shape).tolist():
            faced, n = self.game.tabulate().faced_by(k), self.game.shape[k]
            tables = own_axis_last(counts.reshape(-1, *self.game.shape), k + 1)
            totals = [
                definitions.regrets(definitions.deviation_rows(table.reshape(-1, n), faced), n)
                for table in tables
            ]
            found[k] = np.reshape(totals, (len(counts), -1, len(self.kinds))) / rounds
        return found

    def bound(self, kind: str, when: slice) -> Floats:
        (low, high), sampled = self.game.limits, self.match.plan.feedback == SAMPLED
        best = self.mean("earned", when) + self._tallied_regret("external", when)
        rounds, span = self.rounds(when), high - low
        best_loss = rounds * np.clip((high - best) / np.where(span > 0, span, np.inf), 0, 1)
        settings, binary = finite_settings(self.game, self.learners), self.game.binary & sampled
        alike: dict[tuple[int, int, bool], list[int]] = {}
        for k, learner in enumerate(self.learners):
            alike.setdefault((id(learner), self.game.shape[k], binary[k]), []).append(k)
        bounds, basis = np.full_like(best, np.nan), "realized" if sampled else "mixed"
        for players in alike.values():
            k = players[0]
            seen = Seen(rounds, best_loss[:, :, players], binary[k])
            bounds[:, :, players] = self.learners[k].implied_bound(settings[k], seen, kind, basis)
        with np.errstate(over="ignore"):
            return bounds / rounds * span * self.game.units[1]

    def nash_gains(self, when: slice) -> Floats:
        averages = [mean.reshape(-1, mean.shape[-1]) for mean in self.averages(when)]
        faced = zip(averages, self.game.action_payoffs(averages), strict=True)
        gains = np.stack([definitions.action_gains(*pair).max(-1) for pair in faced], axis=-1)
        return gains.reshape(self.runs, -1, len(averages)) * self.game.units[1]

    def deviation(self, kind: str, player: int) -> Deviation:
        game, match, n = self.game, self.match, self.game.shape[player]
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

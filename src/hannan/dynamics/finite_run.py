"""The result of playing a finite game."""

from __future__ import annotations

from typing import Any

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.reports import MOST_ROWS, Report, Table, counted, number
from hannan.dynamics.run import Run
from hannan.engine.phases import EARNED, SCORES
from hannan.engine.seating import finite_settings
from hannan.games.finite.game import FiniteGame
from hannan.games.finite.table import own_axis_last
from hannan.learners.setting import Seen
from hannan.regret import definitions
from hannan.regret.deviation import Deviation, best_action, best_swap


class FiniteRun(Run):
    game: FiniteGame
    kinds, concepts = definitions.KINDS, ("coarse", "correlated", "nash")

    @property
    def joint(self) -> Floats:
        if not self._match.plan.joint:
            raise InputError(
                f"the joint table of this game would have {self.game.cells:.3g} cells for each "
                "run, so it was not kept: use average, last, payoffs, regret and gap instead"
            )
        return (self._match["joint"] / self.rounds).reshape(self.runs, *self.game.shape)

    @property
    def last(self) -> tuple[Floats, ...]:
        held = self._match.plan.stage.split(self._match["strategies"].copy())
        for k, seat in enumerate(self._match.plan.seats):
            if (at := seat.program.shown.get("mixture")) is not None:
                held[k] = self._match.state_of(k)[:, at : at + seat.n].copy()
        return tuple(held)

    def _locks(self) -> list[Floats]:
        return [
            self._match.state_of(k)[:, seat.program.shown["locked_at"]]
            for k, seat in enumerate(self._match.plan.seats)
            if "locked_at" in seat.program.shown
        ]

    @property
    def locked_at(self) -> Any:
        if not (locks := self._locks()):
            return super().locked_at
        return np.where(np.all(locks, axis=0), np.max(locks, axis=0), np.nan)

    @property
    def converged(self) -> Any:
        return self.locked if self._locks() else None

    @property
    def promise(self) -> str | None:
        k = int(np.argmax(self.game.shape))
        return self.learners[k].promise(finite_settings(self.game, self.learners)[k])

    def _scores(self, score: int, when: slice) -> Floats:
        """Per round, in the kernels' units."""
        return self._match.tallied("scores")[:, when, score::SCORES] / self._match.marks[when, None]

    def _payoffs(self, when: slice) -> Floats:
        origin, unit = self.game.units
        return origin + unit * self._scores(EARNED, when)

    def _averages(self, when: slice) -> list[Floats]:
        totals = self._match.tallied("totals")[:, when]
        return self._match.split_totals(totals / self._match.marks[when, None])

    def _regret(self, kind: str, when: slice) -> Floats:
        index = definitions.kind_index(kind)
        regrets = self._scores(index, when)
        if kind != "external":
            for k, found in self._once(self._regrets_from_joint, when).items():
                regrets[:, -found.shape[1] :, k] = found[..., index]
        return regrets * self.game.units[1]

    def _regrets_from_joint(self, when: slice) -> dict[int, Floats]:
        """(runs or 1, marks, 3) regrets of the players whose deviation matrices were not kept."""
        match, found = self._match, {}
        counts = (
            match.tallied("joint")[:, when] if match.plan.joint_history else match["joint"][:, None]
        )
        counts, rounds = counts[:1] if match.plan.alike else counts, match.marks[-counts.shape[1] :]
        for k in np.flatnonzero(match.plan.rows < self.game.shape).tolist():
            faced, n = self.game.tabulate().faced_by(k), self.game.shape[k]
            weights = own_axis_last(counts.reshape(-1, *self.game.shape), k + 1)
            totals = [
                definitions.regrets(definitions.deviation_rows(w.reshape(-1, n), faced), n)
                for w in weights
            ]
            found[k] = np.reshape(totals, (len(counts), -1, 3)) / rounds[:, None]
        return found

    def _bound(self, kind: str, when: slice) -> Floats:
        (low, high), sampled = self.game.limits, self.feedback == "sampled"
        best = self._scores(EARNED, when) + self._scores(definitions.EXTERNAL, when)
        rounds, span = self._match.marks[when, None], high - low
        best_loss = rounds * np.clip((high - best) / np.where(span > 0, span, np.inf), 0, 1)
        settings, binary = finite_settings(self.game, self.learners), self.game.binary & sampled
        alike: dict[Any, list[int]] = {}
        for k, learner in enumerate(self.learners):
            alike.setdefault((id(learner), self.game.shape[k], binary[k]), []).append(k)
        bounds = np.full_like(best, np.nan)
        for members in alike.values():
            k, basis = members[0], "realized" if sampled else "mixed"
            seen = Seen(rounds, best_loss[:, :, members], binary[k])
            bounds[:, :, members] = self.learners[k].implied_bound(settings[k], seen, kind, basis)
        with np.errstate(over="ignore"):
            return bounds / rounds * span * self.game.units[1]

    def _nash_gains(self, when: slice) -> Floats:
        averages = [mean.reshape(-1, mean.shape[-1]) for mean in self._averages(when)]
        faced = zip(averages, self.game.action_payoffs(averages), strict=True)
        gains = np.stack([definitions.action_gains(*pair).max(-1) for pair in faced], axis=-1)
        return gains.reshape(self.runs, -1, len(averages)) * self.game.units[1]

    def _deviation(self, kind: str, k: int) -> Deviation:
        who, n = (self.game.players[k], self.game.actions[k]), self.game.shape[k]
        rows = self._match.deviations_of(k)[0]
        if kind == "external":
            best = best_action(*who, rows.sum(axis=0))
        elif len(rows) == n:
            best = best_swap(*who, [(np.arange(n), rows)])
        else:
            counts = own_axis_last(self._match["joint"][0].reshape(self.game.shape), k)
            faced = self.game.tabulate().faced_by(k)
            best = best_swap(*who, definitions.deviation_rows(counts.reshape(-1, n), faced))
        return best._replace(gain=float(best.gain / self.rounds * self.game.units[1][k]))

    def _favorites(self) -> Table:
        rows = []
        for k, shares in enumerate(x.mean(axis=0) for x in self.average[:MOST_ROWS]):
            order = np.argsort(-shares, kind="stable")[:3]
            cells = [f"{self.game.actions[k][i][:12]}: {shares[i]:.0%}" for i in order]
            rows.append([self.game.players[k], *cells, "", ""][:4])
        return Table(["player", "most played", "second", "third"], rows, 4, len(self.game.shape))

    def _notes(self) -> Report:
        notes: Report = [self._favorites(), *([self.promise] if self.promise else [])]
        if self.converged is None:
            return notes
        locked = f"{self.locked.sum():,} of {counted(self.runs, 'run')} locked"
        if self.locked.any():
            locked += f", at round {number(np.nanmedian(self.locked_at))} in the median"
        locked += "." if self.locked.all() else ". The others have not converged: play longer."
        return [*notes, locked + " The gaps above include the search; `last` is the profile held."]

"""Payoffs, regrets and gaps of play in a tree or a private-value auction."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.dynamics.scores import Scores
from hannan.engine.set_banks import groups_of
from hannan.engine.tree_table import GAIN, PAYOFF, REGRET, Style
from hannan.games.trees.extensive import ExtensiveGame
from hannan.learners.contract.bounds import RISK, Seen, drift
from hannan.learners.contract.setting import Setting


class TreeHistory(NamedTuple):
    """What was kept at each mark. There is one run if all are alike.

    Attributes:
        measures: (runs, marks, 3, K), as `TreeTable.measure` gives them.
        visits: (runs, marks, values): how often each value was drawn, where they are.
    """

    marks: Ints
    measures: Floats
    visits: Floats


class TreeScores(Scores):
    kinds = ("external",)
    concepts = ("nash", "coarse")

    def __init__(self, game: ExtensiveGame, style: Style, runs: int, history: TreeHistory) -> None:
        super().__init__(game, style.learners, runs, history.marks)
        self._style, self._history, self.burn_in = style, history, style.burn_in

    def _for_all_runs(self, figures: Floats) -> Floats:
        return np.broadcast_to(figures, (self.runs, *figures.shape[1:])).copy()

    def payoffs(self, when: slice) -> Floats:
        return self._for_all_runs(self._history.measures[:, when, PAYOFF])

    def averages(self, when: slice) -> list[Floats]:
        """None is kept at the marks, since each is as large as the tree."""
        return []

    def regret(self, kind: str, when: slice) -> Floats:
        return self._for_all_runs(self._history.measures[:, when, REGRET])

    def nash_gains(self, when: slice) -> Floats:
        return self._for_all_runs(self._history.measures[:, when, GAIN])

    def bound(self, kind: str, when: slice) -> Floats:
        return self._for_all_runs(self.once(self._bounds, when))

    def _bounds(self, when: slice) -> Floats:
        rounds = self.marks[when].astype(float)
        totals = self._by_value(when) if self._style.draws_values else self._by_set(rounds)[None]
        if self.burn_in:  # no bound holds for part of the play
            return np.full(totals.shape, np.nan)
        return totals * self._style.form.unit / rounds[:, None]

    def _learner_bound(self, k: int, width: int, rounds: Floats, basis: str) -> Floats:
        """That of one of player k's learners, with its share of the risk that any fails."""
        sets = int(np.diff(self._style.form.sequences.choices)[k])
        setting = Setting(width, risk=RISK / sets)
        bound = self.learners[k].implied_bound(setting, Seen(rounds, rounds), "external", basis)
        return np.broadcast_to(bound, rounds.shape)

    def _by_set(self, rounds: Floats) -> Floats:
        """(marks, K): the most that the bounds add up to, over the sets that one strategy meets."""
        form = self._style.form
        groups = groups_of(form)
        each = np.array([self._learner_bound(k, n, rounds, "mixed") for k, n, _ in groups])
        totals = np.empty((len(rounds), form.players))
        by_choice, by_sequence = np.zeros(len(form.widths)), np.zeros(form.size)
        for mark in range(len(rounds)):
            for group, bounds in zip(groups, each, strict=True):
                by_choice[group.choices] = np.nan_to_num(bounds[mark])
            by_sequence[form.actions] = np.repeat(form.stakes * by_choice, form.widths)
            totals[mark] = form.best_responses(by_sequence)[0]
        for group, bounds in zip(groups, each, strict=True):
            totals[np.isnan(bounds), group.player] = np.nan
        if self._style.sampled:
            totals += np.outer(drift("external", 2, rounds, RISK), form.spans)
        return totals

    def _by_value(self, when: slice) -> Floats:
        """(runs, marks, K): the sum of each value's bound, over the rounds that it was drawn."""
        form, visits = self._style.form, self._history.visits[:, when]
        ranges = form.payoffs.highs - form.payoffs.lows  # type: ignore[union-attr]
        totals = np.empty((*visits.shape[:2], form.players))
        for k, width, choices in groups_of(form):
            own = visits[..., choices]
            bounds = self._learner_bound(k, width, np.maximum(own, 1.0), "realized")
            totals[..., k] = (bounds * (own > 0)) @ ranges[choices]
        return totals


class AlternatingScores(TreeScores):
    """Players who take turns face different profiles, so regret is no distance from equilibrium."""

    concepts = ("nash",)  # type: ignore[assignment]

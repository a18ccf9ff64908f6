"""Repeated play of a tree or a private-value auction, with a learner at each information set."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import TYPE_CHECKING, Self, cast

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError
from hannan.base.limits import require_memory
from hannan.base.paths import PathName
from hannan.base.reports import Report, spread
from hannan.dynamics.run import Run, Setup
from hannan.dynamics.stretch import Stretch
from hannan.dynamics.tree_scores import AlternatingScores, TreeHistory, TreeScores
from hannan.engine.history import History, marks_between
from hannan.engine.plan import SAMPLED
from hannan.engine.tree_table import SavedTable, Style, TreeTable
from hannan.engine.tree_workers import play_tables
from hannan.games.trees.extensive import ExtensiveGame, Strategy
from hannan.learners.contract.learner import Learner
from hannan.numerics.streams import keys

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BYTES_PER_SEQUENCE, _BYTES_PER_RUN = 120, 20_000


class TreeRun(Run):
    """Counterfactual regret minimization. `average` and `last` are dicts by information set."""

    game: ExtensiveGame
    default_learner = "regret-matching"
    option_names = ("alternate", "averaging")
    offers = ("burn_in",)

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._begin()

    def _begin(self) -> None:
        form, sampled = self.game.form, self.feedback == SAMPLED
        self._style = style = Style(
            form,
            self.learners,
            sampled,
            draws_values=sampled and self.game.has_revenue,
            alternate=inputs.flag("alternate", self.options.get("alternate", False)),
            averaging=inputs.real("averaging", self.options.get("averaging", 0), least=0, most=10),
            burn_in=self.burn_in,
        )
        if style.alternate and style.draws_values:
            raise InputError(
                "bidders whose values are drawn cannot alternate: add feedback='expected'"
            )
        for learner in self.learners:
            _require_fit(learner, style)

        distinct = self.runs if sampled else 1
        size = distinct * (_BYTES_PER_RUN + _BYTES_PER_SEQUENCE * form.size)
        require_memory(size, "the learners of these runs", "play fewer runs")
        self._tables = [TreeTable(style, int(key)) for key in keys(self.seed, distinct, 1)[:, 0]]
        for table in self._tables:
            table.open()
        self._played = 0
        width = 3 * form.players + len(self._tables[0].tally.visits)
        self._history = History(np.zeros(0, np.int64), np.zeros((distinct, 0, width)))

    @property
    def rounds(self) -> int:
        return max(0, self._played - self.burn_in)

    def _advance(self, stretch: Stretch) -> None:
        last = self._played + stretch.rounds
        marks = marks_between(self.rounds, last - self.burn_in)
        rows = play_tables(self._tables, self._played, marks, stretch.threads, stretch.progress)
        if last > self.burn_in:
            self._history = self._history.followed_by(History(marks, rows))
        self._played = last

    def _fork(self) -> Self:
        twin = copy.copy(self)
        twin._tables = [table.fork() for table in self._tables]
        return twin

    def _kept(self) -> TreeHistory:
        marks, rows = self._history
        measures, visits = np.split(rows, [3 * len(self.learners)], axis=2)
        return TreeHistory(marks, measures.reshape(*rows.shape[:2], 3, len(self.learners)), visits)

    def _score(self) -> TreeScores:
        kind = AlternatingScores if self._style.alternate else TreeScores
        return kind(self.game, self._style, self.runs, self._kept())

    def _for_all_runs(self, rows: list[Floats]) -> Floats:
        return np.broadcast_to(rows, (self.runs, *rows[0].shape))

    def _strategies(self, behaviors: list[Floats]) -> tuple[Strategy, ...]:
        by_move = self.game.form.by_move(self._for_all_runs(behaviors))
        return tuple(Strategy(self.game, k, own) for k, own in enumerate(by_move))

    @property
    def average(self) -> tuple[Strategy, ...]:  # type: ignore[override]
        """For each player, from each set to (runs, n): how often she played each action there."""
        return self._strategies([self.game.form.behavior(t.tally.plans) for t in self._tables])

    @property
    def last(self) -> tuple[Strategy, ...]:  # type: ignore[override]
        """For each player, from each set to (runs, n): the strategy that she holds at the end."""
        return self._strategies([table.strategies() for table in self._tables])

    @property
    def has_revenue(self) -> bool:
        return self.game.has_revenue

    @property
    def revenue(self) -> Floats:
        if not self.has_revenue:
            return super().revenue
        totals = [self.game.form.unit @ table.tally.payments for table in self._tables]
        return self._for_all_runs(totals) / self.rounds

    def _state(self, player: int) -> dict[str, Floats]:
        """Each name ends in the number of actions that its sets have: (runs, sets, ...)."""
        form, found = self.game.form, {}
        place_of = np.zeros(form.size, np.int64)
        place_of[form.moves[player]] = np.arange(len(form.moves[player]))
        for index, (k, width, choices) in enumerate(self._tables[0].banks.groups):
            if k == player:
                order: Ints = np.argsort(place_of[form.sequences.firsts[choices]])
                states = [table.banks.banks[index].arrays() for table in self._tables]
                for name in states[0]:
                    found[f"{name}_{width}"] = self._for_all_runs([x[name][order] for x in states])
        return found

    def plot(self, path: PathName | None = None, *, kind: str = "regrets") -> Figure:
        """With `kind="strategies"`, the average bid functions, or a small tree's average play."""
        if kind != "strategies":
            return super().plot(path, kind=kind)
        from hannan.plots.trees import draw_play

        return draw_play(self.game, [own.moves.mean(axis=0) for own in self.average], path)

    def to_dict(self) -> dict[str, object]:
        return super().to_dict() | {
            "alternate": self._style.alternate,
            "averaging": self._style.averaging,
            "average": list(map(dict, self.average)),
            "last": list(map(dict, self.last)),
        }

    def _notes(self) -> Report:
        if not self.has_revenue:
            return []
        return [f"The seller's revenue is {spread(self.revenue)} a round."]

    def snapshot(self) -> Mapping[str, object]:
        return {
            "played": self._played,
            "burn_in": self.burn_in,
            "tables": [table.snapshot() for table in self._tables],
            "history": self._kept()._asdict(),
        }

    def restore(self, saved: Mapping[str, object]) -> None:
        if saved["burn_in"] != self.burn_in:
            self.burn_in = inputs.count("burn_in", saved["burn_in"], least=0)
            self._begin()
        for table, part in zip(self._tables, cast(list[SavedTable], saved["tables"]), strict=True):
            table.restore(part)
            table.strategies()
        self._played = inputs.count("rounds", saved["played"], least=0)
        marks, measures, visits = TreeHistory(**cast(dict[str, Ints], saved["history"]))  # type: ignore[arg-type]
        rows = np.concatenate(
            [measures.reshape(*visits.shape[:2], 3 * len(self.learners)), visits], axis=2
        )
        if rows.shape != (len(self._tables), len(marks), self._history.tallies.shape[2]):
            raise InputError("the saved arrays do not fit the saved game and learners")
        self._history = History(marks, rows)


def _require_fit(learner: Learner, style: Style) -> None:
    if learner.listens:
        raise InputError(f"{learner.spec} watches the others' actions, which no set can see")
    if learner.feedback == "bandit" and not style.draws_values:
        raise InputError(
            f"{learner.spec} sees only its own payoff, which works in a private_auction with "
            "feedback='sampled'. Here use a learner that sees every action's, such as "
            "regret-matching, or play game.tabulate()"
        )
    if learner.draws and not style.sampled:
        raise InputError(f"{learner.spec} learns from the action drawn: use feedback='sampled'")

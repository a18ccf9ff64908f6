"""Whether logged play looks like no-regret learning."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.reports import Printable, Report, counted
from hannan.dynamics.continuous_run import ContinuousRun
from hannan.dynamics.finite_run import FiniteRun
from hannan.engine.match import Match
from hannan.engine.seating import continuous_plan, finite_plan
from hannan.formats.interop import as_game
from hannan.formats.logs import actions_in
from hannan.games.finite.game import FiniteGame
from hannan.games.kinds import AnyGame
from hannan.regret.deviation import Deviation

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


def audit(game: AnyGame, log: Any, *, by: str | None = None) -> Audit:
    """Measure the regrets and gaps of observed play.

    Args:
        game: A finite or continuous game.
        log: A row for each round and a column for each player, as an array, a frame or a file.
            In a continuous game, a column for each coordinate.
        by: How actions are named: by "label", by "index" from 0, or by "position" from 1. An
            array of integers holds indices; elsewhere this is needed only if both would fit.
    """
    game = as_game(game)
    actions = np.ascontiguousarray(actions_in(game, log, by))
    run: FiniteRun | ContinuousRun
    if isinstance(game, FiniteGame):
        run, part = FiniteRun(game, (), Match(finite_plan(game, (), False, 1), 1, 0)), "actions"
    else:
        run, part = ContinuousRun(game, (), Match(continuous_plan(game, ()), 1, 0)), "strategies"
    run._play(len(actions), 1, None, [run._match.trail(part, actions[None], writes=False)])
    return Audit(run)


class Audit(Printable):
    """The regrets of one log of play, in the game's units."""

    def __init__(self, run: FiniteRun | ContinuousRun) -> None:
        self._run, self.game, self.rounds = run, run.game, run.rounds

    @property
    def payoffs(self) -> Floats:
        """(K,): the mean payoff per round."""
        return self._run.payoffs[0]

    @property
    def average(self) -> tuple[Floats, ...]:
        """How often each player played each action, or her mean action."""
        return tuple(mean[0] for mean in self._run.average)

    @property
    def joint(self) -> Floats:
        """(n1, ..., nK): the empirical distribution of play."""
        return self._run.joint[0]

    def regret(self, kind: str = "external") -> Floats:
        """(K,): the cumulative, signed regret: "external", "internal" or "swap"."""
        return self._run.regret(kind)[0]

    def gap(self, concept: str = "nash") -> float:
        """The distance from "nash", "correlated" or "coarse" equilibrium."""
        return float(self._run.gap(concept)[0])

    def deviation(self, kind: str | None = None) -> Deviation:
        """The most profitable fixed action ("external"), or single swap ("internal")."""
        kind = self._run._kind(kind or self._run.kinds[:2][-1])
        kind = "internal" if kind == "swap" else kind
        return self._run._deviation(kind, int(self.regret(kind).argmax()))

    def to_frame(self) -> pd.DataFrame:
        """A row for each log-spaced round and player: payoff, regrets and gaps."""
        unused = ["run", *(f"{kind}_bound" for kind in self._run.kinds)]
        return self._run.to_frame().drop(columns=unused)

    def plot(self, path: str | os.PathLike[str] | None = None) -> Figure:
        """Regrets and gaps over time. Saved if given a path."""
        return self._run.plot(path)

    def to_dict(self) -> dict[str, Any]:
        """The results by name, as `hannan audit --json` prints them."""
        deviations = {kind: self.deviation(kind) for kind in self._run.kinds[:2]}
        return {
            "players": self.game.players,
            **{name: getattr(self, name) for name in ("rounds", "payoffs", "average")},
            "regret": {kind: self.regret(kind) for kind in self._run.kinds},
            "gap": {concept: self.gap(concept) for concept in self._run.concepts},
            "deviation": {kind: {**x._asdict(), "text": str(x)} for kind, x in deviations.items()},
        }

    def _report(self) -> Report:
        words = dict.fromkeys(str(self.deviation(kind)) for kind in self._run.kinds[1::-1])
        heading = f"{self.game.heading}: {counted(self.rounds, 'logged round')}."
        return [heading, *self._run._regret_table(), self._run._gap_table(), *words]

"""Whether logged play looks like no-regret learning."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.paths import PathName
from hannan.base.reports import Printable, Report, counted
from hannan.dynamics import summary
from hannan.dynamics.kinds import run_type
from hannan.dynamics.scores import ALL, END, Scores
from hannan.formats.interop import as_game
from hannan.formats.logs import read_log
from hannan.regret.deviation import Deviation

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


def audit(game: object, log: object, *, by: str | None = None) -> Audit:
    """Measure the regrets and gaps of observed play.

    Args:
        game: A finite or continuous game.
        log: A row for each round and a column for each player, as an array, a frame or a file.
            In a continuous game, a column for each coordinate.
        by: How actions are named: by "label", by "index" from 0, or by "position" from 1. An
            array of integers holds indices; elsewhere this is needed only if both would fit.
    """
    game = as_game(game)
    actions = np.ascontiguousarray(read_log(game, log, by=by))
    return Audit(run_type(game.kind).score_log(game, actions))


class Audit(Printable):
    """The regrets of one log of play, in the game's units.

    Attributes:
        proven: Whether regrets and gaps weigh every deviation. If not, they were found by search.
    """

    def __init__(self, scores: Scores) -> None:
        self._scores, self.game = scores, scores.game
        self.rounds, self.proven = int(scores.marks[-1]), scores.proven

    @property
    def payoffs(self) -> Floats:
        """(K,): the mean payoff per round."""
        return self._scores.payoffs(END)[0, 0]

    @property
    def average(self) -> tuple[Floats, ...]:
        """How often each player played each action, or her mean action."""
        return tuple(mean[0, 0] for mean in self._scores.averages(END))

    @property
    def joint(self) -> Floats:
        """(n1, ..., nK): the empirical distribution of play."""
        return self._scores.joint()[0]

    def regret(self, kind: str = "external") -> Floats:
        """(K,): the cumulative, signed regret: "external", "internal" or "swap"."""
        scores = self._scores
        return scores.total(scores.regret(scores.checked_kind(kind), END))[0]

    def gap(self, concept: str = "nash") -> float:
        """The distance from "nash", "correlated" or "coarse" equilibrium."""
        return float(self._scores.gap(self._scores.checked_concept(concept), END)[0, 0])

    @property
    def _deviation_kinds(self) -> list[str]:
        return [kind for kind in self._scores.kinds if kind != "swap"]

    def deviation(self, kind: str | None = None) -> Deviation:
        """The most profitable fixed action ("external"), or single swap ("internal")."""
        kind = self._scores.checked_kind(kind or self._deviation_kinds[-1])
        kind = "internal" if kind == "swap" else kind
        return self._scores.deviation(kind, int(self.regret(kind).argmax()))

    def to_frame(self) -> pd.DataFrame:
        """A row for each log-spaced round and player: payoff, regrets and gaps."""
        import pandas as pd

        unused = ["run", *(f"{kind}_bound" for kind in self._scores.kinds)]
        return pd.DataFrame(self._scores.columns(ALL)).drop(columns=unused)

    def plot(self, path: PathName | None = None) -> Figure:
        """Regrets and gaps over time. Saved if given a path."""
        return summary.plot_convergence(self._scores, path)

    def to_dict(self) -> dict[str, object]:
        """The results by name, as `hannan audit --json` prints them."""
        deviations = {kind: self.deviation(kind) for kind in self._deviation_kinds}
        return {
            "players": self.game.players,
            **{name: getattr(self, name) for name in ("rounds", "payoffs", "average", "proven")},
            "regret": {kind: self.regret(kind) for kind in self._scores.kinds},
            "gap": {concept: self.gap(concept) for concept in self._scores.concepts},
            "deviation": {kind: {**x._asdict(), "text": str(x)} for kind, x in deviations.items()},
        }

    def _report(self) -> Report:
        deviations = [str(self.deviation(kind)) for kind in reversed(self._deviation_kinds)]
        return [
            f"{self.game.heading}: {counted(self.rounds, 'logged round')}.",
            *summary.regret_table(self._scores),
            *summary.gap_table(self._scores),
            *dict.fromkeys(deviations),
        ]

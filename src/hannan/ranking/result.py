"""A ranking, as users read it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.base.paths import PathName
from hannan.base.reports import Printable, Report, Table, counted, number
from hannan.formats.matchups.results import Results, some_of
from hannan.ranking.standings import Standings

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_MOST_AGENTS_SHOWN = 200
_MOST_GROUPS_SHOWN = 12
_WIN_RATE = "win rate against the equilibrium"
_RATINGS = {
    "games": _WIN_RATE,
    "rates": _WIN_RATE,
    "margins": "margin against the equilibrium",
    "tasks": "scaled score on the hardest mixture of tasks",
}


class Group(NamedTuple):
    """Agents who can be compared: their places in the results, and the ends of their intervals."""

    members: Ints
    standings: Standings
    low: Floats
    high: Floats

    def best_first(self) -> Ints:
        own = self.standings
        ratings = own.ratings / (np.abs(own.ratings).max() or 1.0)
        # Rounding lets the next key settle what only the last digits would.
        keys = -own.elo.round(5), -own.weights.round(9), -ratings.round(9), own.tiers
        return np.lexsort(keys)


class Ranking(Printable):
    """What `rank` returns. It prints as a leaderboard.

    Attributes:
        kind: What the data held: "games", "rates", "margins" or "tasks".
        agents: Their names, best first, one group after another.
        groups: The names in each set of agents that a chain of games links, largest first.
        notes: How the data were read, and what in them was not used.
        bootstrap: The number of draws behind the intervals, which is 0 if there are none.
        seed: That of the draws.
    """

    def __init__(self, results: Results, groups: Sequence[Group], draws: int, seed: int) -> None:
        self._results = results
        self._groups = groups
        self._orders = [group.best_first() for group in groups]
        self.kind = results.kind
        self.groups = tuple(
            tuple(results.agents[i] for i in group.members[order].tolist())
            for group, order in zip(groups, self._orders, strict=True)
        )
        self.agents = tuple(name for names in self.groups for name in names)
        self.notes = results.notes
        self.bootstrap = draws if groups[0].standings.draw else 0
        self.seed = seed

    @cached_property
    def _columns(self) -> dict[str, np.ndarray]:
        games = self._results.games_played()
        parts = []
        for k, (group, order) in enumerate(zip(self._groups, self._orders, strict=True), 1):
            own = group.standings
            columns = {
                "tier": own.tiers,
                "weight": own.weights,
                "rating": own.ratings,
                "low": group.low,
                "high": group.high,
                "elo": own.elo,
                "games": games[group.members],
            }
            if len(self._groups) > 1:
                columns["group"] = np.full(len(order), k)
            parts.append({name: values[order] for name, values in columns.items()})
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    @property
    def table(self) -> pd.DataFrame:
        """By agent, best first: `tier`, `weight`, `rating`, `low`, `high`, `elo` and `games`.

        What the data cannot tell is NaN. If some agents never met, there is also their `group`.
        """
        import pandas as pd

        # Copying here is quicker than pandas' own copy, which also merges the columns.
        columns = {name: values.copy() for name, values in self._columns.items()}
        return pd.DataFrame(columns, pd.Index(self.agents, name="agent"), copy=False)

    def to_frame(self) -> pd.DataFrame:
        """The `table`, as `hannan rank --output` writes it."""
        return self.table

    @property
    def matrix(self) -> pd.DataFrame:
        """Each row's estimated win rate against each column, best first; NaN between groups.

        For margins it has the margins, and for tasks the scores scaled from 0 to 1.
        """
        import pandas as pd

        rows = pd.Index(self.agents, name="agent")
        return pd.DataFrame(self._matrix(), rows, list(self._results.tasks or self.agents))

    def _matrix(self) -> Floats:
        if self._results.tasks:
            return self._groups[0].standings.matrix[self._orders[0]]
        matrix, start = np.full((len(self.agents), len(self.agents)), np.nan), 0
        for group, order in zip(self._groups, self._orders, strict=True):
            own = slice(start, start + len(order))
            matrix[own, own] = group.standings.matrix[np.ix_(order, order)]
            start = own.stop
        return matrix

    @cached_property
    def _cycle(self) -> list[tuple[str, float]]:
        """Each agent of the strongest cycle from its best on, with its payoff against the next."""
        cycles = []
        for group, order in zip(self._groups, self._orders, strict=True):
            if cycle := group.standings.cycle:
                places = np.argsort(order)[cycle]
                around = np.roll(cycle, -places.argmin())
                names = [self._results.agents[i] for i in group.members[around]]
                payoffs = group.standings.matrix[around, np.roll(around, -1)].tolist()
                cycles.append(list(zip(names, payoffs, strict=True)))
        return max(cycles, key=lambda cycle: min(payoff for _, payoff in cycle), default=[])

    @property
    def cycle(self) -> tuple[str, ...]:
        """Agents who each beat the next, and the last the first; empty if the data show none.

        It is the cycle whose weakest win is strongest, among those that chance does not explain.
        """
        return tuple(name for name, _ in self._cycle)

    def plot(self, path: PathName | None = None) -> Figure:
        """The ratings with their intervals, beside the sorted matrix. A `path` saves it."""
        from hannan.plots.rankings import Board, ranking

        columns = self._columns
        board = Board(
            self.agents,
            columns["rating"],
            columns["low"],
            columns["high"],
            columns["tier"] == 1,
            [len(names) for names in self.groups],
        )
        return ranking(board, self._matrix(), self._results.tasks, self.kind, path)

    def to_dict(self) -> dict[str, object]:
        """The results by name, as `hannan rank --json` prints them."""
        names = ["agent", *self._columns]
        rows = zip(self.agents, *(x.tolist() for x in self._columns.values()), strict=True)
        return {
            "kind": self.kind,
            "agents": self.agents,
            "table": [dict(zip(names, row, strict=True)) for row in rows],
            "matrix": self._matrix(),
            "tasks": self._results.tasks,
            "cycle": self.cycle,
            "groups": self.groups,
            "notes": self.notes,
            "bootstrap": self.bootstrap,
            "seed": self.seed,
        }

    def _report(self) -> Report:
        report: Report = [" ".join(self.notes)]
        played = [names for names in self.groups if len(names) > 1]
        if len(played) > 1:
            report.append(f"{len(played):,} groups never met, so each is ranked on its own.")
        start = 0
        for k, names in enumerate(played[:_MOST_GROUPS_SHOWN], 1):
            if len(played) > 1:
                report.append(f"Group {k}: {counted(len(names), 'agent')}.")
            report.append(self._leaderboard(start, len(names)))
            start += len(names)
        if others := played[_MOST_GROUPS_SHOWN:]:
            report.append(f"The other groups are led by {some_of([x[0] for x in others])}.")
        if absent := [names[0] for names in self.groups if len(names) == 1]:
            report.append(f"Not ranked, for want of games: {some_of(absent)}.")
        report.append(self._legend())
        if self.kind != "tasks":
            report.append(self._about_cycles())
        return report

    def _leaderboard(self, start: int, size: int) -> Table:
        shown = slice(start, start + min(size, _MOST_AGENTS_SHOWN))
        payoff = number if self.kind == "margins" else "{:.3f}".format
        styles = {
            "tier": str,
            "weight": lambda weight: f"{weight:.3f}" if weight else "0",
            "rating": payoff,
            "low": payoff,
            "high": payoff,
            "elo": "{:.0f}".format,
            "games": lambda games: f"{games:,.0f}",
        }
        known = [name for name in styles if not np.isnan(self._columns[name][shown]).all()]
        cells = [map(styles[name], self._columns[name][shown].tolist()) for name in known]
        rows = list(zip(self.agents[shown], *cells, strict=True))
        header = ["tasks" if name == "games" and self.kind == "tasks" else name for name in known]
        return Table(["agent", *header], rows, total=size, whole=True)

    def _legend(self) -> str:
        sentences = [f"A rating is the {_RATINGS[self.kind]}."]
        if self.bootstrap:
            draws = counted(self.bootstrap, "bootstrap draw")
            sentences.append(f"Low to high is its 95% interval, from {draws}.")
        elif self.kind == "rates":
            sentences.append("Without game counts, rates are taken as exact and have no interval.")
        pull = self._groups[0].standings.pull
        if pull is not None and len(self._groups) == 1:
            if math.isinf(pull):
                sentences.append("One scale of strength explains every pair's record.")
            else:
                worth = number(pull, 2) if pull < 100 else f"{pull:,.0f}"
                sentences.append(
                    f"A Bradley-Terry fit counts as {worth} games beside each pair's own."
                )
        return " ".join(sentences)

    def _about_cycles(self) -> str:
        if not self._cycle:
            return "No cycle stands out from chance." if self.kind == "games" else "No cycle."
        beaten = [*self.cycle[1:], self.cycle[0]]
        payoff = "by {:.4g}" if self.kind == "margins" else "{:.0%}"
        wins = [
            f"{name} beats {rival} ({payoff.format(value)})"
            for (name, value), rival in zip(self._cycle, beaten, strict=True)
        ]
        return f"Agents beat each other in cycles. In the strongest, {', '.join(wins)}."

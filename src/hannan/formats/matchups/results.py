"""What every layout of matchups is read into."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError, brief
from hannan.base.inputs import MOST_ROUNDS
from hannan.base.limits import require_memory

MOST_GAMES = MOST_ROUNDS
_BYTES_PER_CELL = 130  # at the peak of ranking a table in which every pair has met
_MOST_NAMED = 8


@dataclass(frozen=True)
class Results:
    """How agents fared.

    Attributes:
        kind: "games" (rates with their counts), "rates", "margins" or "tasks".
        payoffs: Each agent's win rate or margin against each other, or its score on each of the
            `tasks`. A tie is half a win, and a pair that never met has NaN.
        games: How often each pair met, for the kind "games".
        ties: How many of those games were tied.
        notes: Sentences on how the data were read.
    """

    kind: str
    agents: Sequence[str]
    payoffs: Floats
    games: Floats | None = None
    ties: Floats | None = None
    tasks: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def read_as(self, what: str) -> Results:
        return replace(self, notes=(f"Read as {what}.", *self.notes))

    def noted(self, *notes: str) -> Results:
        return replace(self, notes=(*self.notes, *filter(None, notes)))

    def among(self, members: Ints) -> Results:
        """The results of only these agents, in this order."""
        agents = [self.agents[i] for i in members.tolist()]
        if self.tasks:
            return replace(self, agents=agents, payoffs=self.payoffs[members])

        def own(matrix: Floats) -> Floats:
            return matrix.take(members, axis=0).take(members, axis=1)

        if self.games is None or self.ties is None:
            return Results(self.kind, agents, own(self.payoffs))
        return Results(self.kind, agents, own(self.payoffs), own(self.games), own(self.ties))

    def games_played(self) -> np.ndarray:
        """Each agent's games or tasks, as whole numbers if they are; NaN if they are not known."""
        if self.games is None:
            return np.full(len(self.agents), len(self.tasks) or np.nan)
        games = self.games.sum(axis=1)
        return games.astype(np.int64) if (games == games.round()).all() else games


def require_agents(count: int) -> None:
    if count < 2:
        raise InputError(f"a ranking needs at least two agents, but there is {count}")
    cure = "leave out those with the fewest games"
    require_memory(float(_BYTES_PER_CELL) * count**2, f"ranking {count:,} agents", cure)


def from_tallies(agents: Sequence[str], wins: Floats, ties: Floats) -> Results:
    """From how often each row beat each column, and the symmetric count of ties."""
    games = wins + wins.T + ties
    np.fill_diagonal(games, 0.0)
    if not games.any():
        raise InputError("it has no game between two different agents")
    rates = np.divide(wins + ties / 2, games, out=np.full_like(games, np.nan), where=games > 0)
    np.fill_diagonal(rates, 0.5)
    return Results("games", agents, rates, games, ties)


def some_of(names: Sequence[str]) -> str:
    """Names for a sentence."""
    shown = ", ".join(map(brief, names[:_MOST_NAMED]))
    return shown if len(names) <= _MOST_NAMED else f"{shown} and {len(names) - _MOST_NAMED:,} more"

"""What happened to a run from outside: its changes of game, and the interventions in its play.

Two runs with the same setup and the same story have played alike.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from hannan.base.arrays import Floats
from hannan.games.kinds import AnyGame, same_values

Played = TypeVar("Played", bound=AnyGame)


class Intervention(NamedTuple):
    """The rounds after `start` and up to `end`, in which play was not left alone.

    Attributes:
        force: By player, the (runs, n) strategies that she had to play.
        until_stable: 0 if no run was to stop.
    """

    start: int
    end: int
    force: dict[int, Floats]
    learn: bool
    until_stable: int

    def goes_on_with(self, later: Intervention) -> bool:
        """Whether another does the same, from the round at which this one ends."""
        return (
            self.end == later.start
            and self.learn == later.learn
            and self.until_stable == later.until_stable
            and same_values(self.force, later.force)
        )


class Story(NamedTuple, Generic[Played]):
    """The games and interventions so far.

    Attributes:
        games: The first game, and then one for each shock.
        shocks: The rounds after which the game changed.
    """

    games: Sequence[Played]
    shocks: tuple[int, ...] = ()
    interventions: tuple[Intervention, ...] = ()

    @property
    def is_plain(self) -> bool:
        """Whether the learners were left alone in one game."""
        return not self.shocks and not self.interventions

    @property
    def is_watched(self) -> bool:
        """Whether play in the present game has been asked to stop once stable."""
        began = self.shocks[-1] if self.shocks else 0
        return any(x.until_stable and x.end > began for x in self.interventions)

    def with_shock(self, game: Played, played: int) -> Story[Played]:
        return Story((*self.games, game), (*self.shocks, played), self.interventions)

    def is_continued_by(self, new: Intervention) -> bool:
        """Whether an intervention only makes the last one longer."""
        if not self.interventions or new.start in self.shocks:
            return False
        return self.interventions[-1].goes_on_with(new)

    def with_intervention(self, new: Intervention) -> Story[Played]:
        earlier = self.interventions
        if self.is_continued_by(new):
            new = new._replace(start=earlier[-1].start)
            earlier = earlier[:-1]
        return Story(self.games, self.shocks, (*earlier, new))

    def through(self, played: int) -> Story[Played]:
        """The story of the first `played` rounds."""
        shocks = tuple(start for start in self.shocks if start < played)
        begun = (x for x in self.interventions if x.start < played)
        interventions = tuple(x._replace(end=min(x.end, played)) for x in begun)
        return Story(self.games[: len(shocks) + 1], shocks, interventions)

"""What may differ from the usual round for a stretch of play, and the phases that follow."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.engine import phases
from hannan.engine.round import Extras, Phase, Round


class Forced(NamedTuple):
    """(runs, n) strategies to play in place of a learner's own.

    Attributes:
        vector: Which of the stage's vectors they go in.
        first: Where in that vector they start.
    """

    strategies: Floats
    vector: int
    first: int = 0


class Conditions(NamedTuple):
    """How to play a stretch of rounds.

    Attributes:
        before: More phases, for once the actions are drawn and before the game answers.
        forced: The strategies that some players must play.
        learn: Whether learners learn.
        record: Keep every round that is a multiple of this; none if 0.
        patience: Stop a run once no policy has changed for this many rounds; never if 0.
    """

    before: Sequence[Phase] = ()
    forced: Sequence[Forced] = ()
    learn: bool = True
    record: int = 0
    patience: int = 0

    @property
    def any_layout(self) -> bool:
        """Whether these conditions allow play across the lanes."""
        return not (self.before or self.forced or self.patience)


USUAL = Conditions()


def extras_for(round: Round, conditions: Conditions, recording: Sequence[Phase]) -> Extras:
    """The phases to add to the round. Each keeps the arrays that it points to."""
    forcing, releasing = [], []
    for forced in conditions.forced:
        place = round.players["strategy"][forced.vector] + forced.first
        own = np.empty(forced.strategies.shape)  # the learner's strategy waits here
        forcing.append(round.copying(place, own, writes=True))
        forcing.append(round.copying(place, forced.strategies, writes=False))
        if not (conditions.learn and _learns_from_own_draw(round, forced.vector)):
            releasing.append(round.copying(place, own, writes=False))
    return Extras(
        drawing=forcing,
        answering=conditions.before,
        scoring=recording,
        learning=releasing,
        end=_watching(round) if conditions.patience else [],
    )


def _learns_from_own_draw(round: Round, player: int) -> bool:
    """Such a learner must see that its action was certain, or it would weigh its loss wrongly."""
    if not round.players["bandit"][player]:
        return False
    return round.plan.seats[player].program.kernel is not None


def _watching(round: Round) -> list[Phase]:
    """The policy of a learner that does not say when it changes is its likeliest action."""
    seats = round.plan.seats
    silent = [k for k, seat in enumerate(seats) if "changed_at" not in seat.program.shown]
    return [Phase(phases.watch_favorite, round.players[silent])] if silent else []


def change_words(round: Round) -> Ints:
    """The words of a row that hold a round in which some policy last changed."""
    layout = round.layout
    words = [layout.entries("changed at")]
    for team in layout.teams:
        if "changed_at" in team.learner.program.shown:
            words.append(layout.state_words(team)["changed_at"])
    return np.concatenate(words)

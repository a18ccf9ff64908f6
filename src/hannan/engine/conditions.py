"""What may differ from the usual round for a stretch of play, and the phases that follow."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.engine import phases
from hannan.engine.round import Extras, Phase, Round


class Conditions(NamedTuple):
    """How to play a stretch of rounds.

    Attributes:
        before: More phases, for once the actions are drawn and before the game answers.
        forced: (runs, n) strategies to play in place of the learners' own. A key is a vector of
            the stage, and the first of its entries that is forced.
        learn: Whether learners learn.
        record: Keep every round that is a multiple of this; none if 0.
        patience: Stop a run once no policy has changed for this many rounds; never if 0.
    """

    before: Sequence[Phase] = ()
    forced: Mapping[tuple[int, int], Floats] = MappingProxyType({})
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
    for (vector, first), strategies in conditions.forced.items():
        place = round.players["strategy"][vector] + first
        held = np.empty(strategies.shape)
        forcing += [
            round.copying(place, held, writes=True),
            round.copying(place, strategies, False),
        ]
        if not (conditions.learn and _learns_from_own_draw(round, vector)):
            releasing.append(round.copying(place, held, writes=False))
    watching = _watching(round) if conditions.patience else []
    return Extras(forcing, conditions.before, recording, releasing, watching)


def _learns_from_own_draw(round: Round, player: int) -> bool:
    """Such a learner must see that its action was certain, or it would weigh its loss wrongly."""
    seat = round.plan.seats[player] if round.players["bandit"][player] else None
    return seat is not None and seat.program.kernel is not None


def _watching(round: Round) -> list[Phase]:
    """The policy of a learner that does not say when it changes is its likeliest action."""
    seats = round.plan.seats
    silent = [k for k, seat in enumerate(seats) if "changed_at" not in seat.program.shown]
    return [Phase(phases.watch_favorite, round.players[silent])] if silent else []


def change_words(round: Round) -> Ints:
    """The words of a row that hold a round in which some policy last changed."""
    layout, words = round.layout, [round.layout.entries("changed at")]
    numbered = np.arange(layout.width, dtype=float)[None]
    for team in layout.teams:
        if "changed_at" in team.learner.program.shown:
            words.append(layout.states(numbered, team)["changed_at"].astype(np.int64).ravel())
    return np.concatenate(words)

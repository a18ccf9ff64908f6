"""The scores of play in a continuous game that changed along the way."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats
from hannan.dynamics.continuous_scores import ContinuousScores
from hannan.dynamics.scores import END, Scores
from hannan.games.continuous.best_response import climb_each_hill
from hannan.games.continuous.climbing import Landscape
from hannan.games.continuous.game import ContinuousGame
from hannan.games.continuous.region import Region, overlap

Paid = Callable[[Floats], Floats]  # from a batch of one player's actions to their payoffs


class _Part(NamedTuple):
    """One era's part in the play so far: its rounds up to a mark, and their share of them all."""

    era: ContinuousScores
    mark: int
    share: float


Moment = list[_Part]  # the play up to one mark of the whole


class ShockedScores(Scores):
    """Each era is the play between two changes of the game, scored by itself.

    A fixed action must be open to its player in every era. The best one is found by climbing from
    each era's own best, so figures are not called proven.
    """

    kinds, concepts = ContinuousScores.kinds, ContinuousScores.concepts
    proven = False

    def __init__(self, game: ContinuousGame, eras: Sequence[ContinuousScores]) -> None:
        self._eras = eras
        self._players = range(len(game.players))
        self._starts = np.cumsum([0, *(era.marks[-1] for era in eras[:-1])])
        marks = [start + era.marks for start, era in zip(self._starts, eras, strict=True)]
        super().__init__(game, eras[0].learners, eras[0].runs, np.concatenate(marks))
        self.burn_in = eras[0].burn_in

    def _moments(self, when: slice) -> list[Moment]:
        return [self._moment(total) for total in self.marks[when].tolist()]

    def _moment(self, total: int) -> Moment:
        parts = []
        for start, era in zip(self._starts.tolist(), self._eras, strict=True):
            if start < total:
                rounds = min(total - start, int(era.marks[-1]))
                mark = int(np.searchsorted(era.marks, rounds))
                parts.append(_Part(era, mark, rounds / total))
        return parts

    def _blend(self, figure: Callable[[ContinuousScores, slice], Floats], when: slice) -> Floats:
        blended = [
            sum(share * figure(era, slice(mark, mark + 1)) for era, mark, share in moment)
            for moment in self._moments(when)
        ]
        return np.concatenate(blended, axis=1)

    def payoffs(self, when: slice) -> Floats:
        return self._blend(ContinuousScores.payoffs, when)

    def averages(self, when: slice) -> list[Floats]:
        return list(self._eras[0].game.split(self._blend(ContinuousScores.profiles, when)))

    def bound(self, kind: str, when: slice) -> Floats:
        """Only the marks before the first shock have one."""
        first = self._eras[0]
        bounds = np.full_like(self.payoffs(when), np.nan)
        if when != END:
            bounds[:, : len(first.marks)] = first.bound(kind, when)
        return bounds

    def regret(self, kind: str, when: slice) -> Floats:
        return self.once(self._hindsight, when) - self.payoffs(when)

    def _hindsight(self, when: slice) -> Floats:
        return self._each_moment(self._best_fixed, when)

    def nash_gains(self, when: slice) -> Floats:
        return self._each_moment(self._gains, when)

    def _each_moment(self, measure: Callable[[Moment, int], Floats], when: slice) -> Floats:
        moments = self._moments(when)
        distinct = max(era.match.distinct for era in self._eras)
        found = np.array([[measure(moment, run) for moment in moments] for run in range(distinct)])
        return np.broadcast_to(found, (self.runs, *found.shape[1:]))

    def _best_fixed(self, moment: Moment, run: int) -> Floats:
        seen = [(part.era.game, part.era.seen(run, part.mark)) for part in moment]
        starts = [game.best_in_hindsight(*facts).actions for game, facts in seen]
        paid = [[game.hindsight(k, *facts) for game, facts in seen] for k in self._players]
        return _highest(moment, paid, starts)

    def _gains(self, moment: Moment, run: int) -> Floats:
        """In the game whose payoffs are the eras' mean, at the average profile."""
        games = [part.era.game for part in moment]
        shares = [part.share for part in moment]
        means = [part.era.seen(run, part.mark)[0] for part in moment]
        average = _common_region(moment).clip(np.dot(shares, means))
        starts = [game.best_responses(average).actions for game in games]
        paid = [[game.paid_against(k, average[None]) for game in games] for k in self._players]
        earned = np.dot(shares, [game.utilities(average[None])[0] for game in games])
        return _highest(moment, paid, [average, *starts]) - earned


def _common_region(moment: Moment) -> Region:
    return overlap([part.era.game.region for part in moment])


def _highest(moment: Moment, paid: list[list[Paid]], starts: list[Floats]) -> Floats:
    """For each player, the most that one action pays over the eras, climbing from some profiles."""
    region = _common_region(moment)
    points = region.clip(np.array(starts))
    shares = [part.share for part in moment]
    owner = moment[0].era.game.owner
    tops = []
    for k, by_era in enumerate(paid):
        own = owner == k
        tops.append(_top(by_era, shares, region.along(own), points[:, own]))
    return np.array(tops)


def _top(paid: list[Paid], shares: list[float], region: Region, starts: Floats) -> float:
    """The most that one player's action pays. Only coordinates with room to move are searched."""
    free = region.sides > 0

    def heights(points: Floats) -> Floats:
        actions = np.tile(region.low, (len(points), 1))
        actions[:, free] = points
        return np.dot(shares, [era(actions) for era in paid])

    land = Landscape(heights, region.along(free))
    if not free.any():
        return land.measure(starts[0, free]).height
    return climb_each_hill(land, np.unique(starts[:, free], axis=0)).height

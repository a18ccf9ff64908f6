"""The scores of play in a continuous game that changed along the way."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from hannan.base.arrays import Floats
from hannan.dynamics.continuous_scores import ContinuousScores
from hannan.dynamics.scores import END, Scores
from hannan.games.continuous.best_response import climb_each_hill
from hannan.games.continuous.climbing import Landscape
from hannan.games.continuous.game import ContinuousGame
from hannan.games.continuous.region import Region, overlap

Paid = Callable[[Floats], Floats]  # from a batch of one player's actions to their payoffs
Moment = list[tuple[ContinuousScores, int, float]]  # each era so far, its mark, and its share


class ShockedScores(Scores):
    """Each era is the play between two changes of the game, scored by itself.

    A fixed action must be open to its player in every era. The best one is found by climbing from
    each era's own best, so figures are not called proven.
    """

    kinds, concepts = ContinuousScores.kinds, ContinuousScores.concepts
    proven = False

    def __init__(self, game: ContinuousGame, eras: Sequence[ContinuousScores]) -> None:
        self._eras = eras
        self._starts = np.cumsum([0, *(era.marks[-1] for era in eras[:-1])])
        marks = [start + era.marks for start, era in zip(self._starts, eras, strict=True)]
        super().__init__(game, eras[0].learners, eras[0].runs, np.concatenate(marks))
        self.burn_in = eras[0].burn_in

    def _moments(self, when: slice) -> list[Moment]:
        moments = []
        for total in self.marks[when].tolist():
            moment = []
            for start, era in zip(self._starts.tolist(), self._eras, strict=True):
                if start < total:
                    rounds = min(total - start, int(era.marks[-1]))
                    moment.append((era, int(np.searchsorted(era.marks, rounds)), rounds / total))
            moments.append(moment)
        return moments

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
        first, bounds = self._eras[0], np.full_like(self.payoffs(when), np.nan)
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
        moments, distinct = self._moments(when), max(era.match.distinct for era in self._eras)
        found = np.array([[measure(moment, run) for moment in moments] for run in range(distinct)])
        return np.broadcast_to(found, (self.runs, *found.shape[1:]))

    def _best_fixed(self, moment: Moment, run: int) -> Floats:
        seen = [(era.game, era.seen(run, mark)) for era, mark, _ in moment]
        starts = [game.best_in_hindsight(*facts).actions for game, facts in seen]
        players = range(len(self.game.players))
        return _highest(
            moment, [[game.hindsight(k, *facts) for game, facts in seen] for k in players], starts
        )

    def _gains(self, moment: Moment, run: int) -> Floats:
        """In the game whose payoffs are the eras' mean, at the average profile."""
        games, shares = [era.game for era, _, _ in moment], [share for _, _, share in moment]
        means = [era.seen(run, mark)[0] for era, mark, _ in moment]
        average = overlap([game.region for game in games]).clip(np.dot(shares, means))
        starts = [game.best_responses(average).actions for game in games]
        players = range(len(self.game.players))
        paid = [[game.paid_against(k, average[None]) for game in games] for k in players]
        earned = np.dot(shares, [game.utilities(average[None])[0] for game in games])
        return _highest(moment, paid, [average, *starts]) - earned


def _highest(moment: Moment, paid: list[list[Paid]], starts: list[Floats]) -> Floats:
    """For each player, the most that one action pays over the eras, climbing from some profiles."""
    region, owner = overlap([era.game.region for era, _, _ in moment]), moment[0][0].game.owner
    points, shares = region.clip(np.array(starts)), [share for _, _, share in moment]
    return np.array(
        [
            _top(own, shares, region.along(owner == k), points[:, owner == k])
            for k, own in enumerate(paid)
        ]
    )


def _top(paid: list[Paid], shares: list[float], region: Region, starts: Floats) -> float:
    free = region.sides > 0

    def heights(points: Floats) -> Floats:
        actions = np.tile(region.low, (len(points), 1))
        actions[:, free] = points
        return np.dot(shares, [era(actions) for era in paid])

    land = Landscape(heights, region.along(free))
    if not free.any():
        return land.measure(starts[0, free]).height
    return climb_each_hill(land, np.unique(starts[:, free], axis=0)).height

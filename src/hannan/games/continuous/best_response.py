"""A player's best action under a user's utility, against one profile or a whole trail of them.

Gaps, regrets and certificates all rest on this search. The best response to the mean profile is
always among the fixed actions that are tried in hindsight, so a gain that the gap shows cannot be
missing from the regret.
"""

from __future__ import annotations

import numpy as np

from hannan.base.arrays import Floats
from hannan.games.continuous.box_search import survey
from hannan.games.continuous.climbing import Landscape, Peak, climb, highest
from hannan.games.continuous.kinks import pass_kinks
from hannan.games.continuous.utility import Utility

_MOST_RIVALS = 2  # whose actions are landmarks
_LINE_DENSITY, _BOX_DENSITY = 0.25, 0.1  # of a survey against a sample of rounds
_PROPOSALS = 4  # from each survey
_BATCH = 2**18  # coordinates of the profiles that are built at once


class Responder:
    """One player's search. It moves the coordinates of hers that have room to move."""

    def __init__(self, utility: Utility, player: int) -> None:
        self.utility, self.player = utility, player
        self.own = utility.owner == player
        self.free = self.own & (utility.region.sides > 0)
        self.region = utility.region.along(self.free)

    def best_response(self, profile: Floats) -> Peak:
        """Her best action against a profile, and what it pays."""
        if self.utility.is_noisy or not self.free.any():
            return self.best_in_hindsight(profile, self.utility.repeated(profile))
        return self._as_action(self._peaks_against(profile)[0], profile)

    def best_in_hindsight(self, mean: Floats, trail: Floats) -> Peak:
        """Her best fixed action against a trail of profiles, and what it pays per round.

        Trying one action costs a call for each round. So the box is surveyed against a few
        rounds only, and the peaks found there are then climbed against them all.
        """
        faced, shares = self._distinct(trail)
        land = self._landscape(faced, shares)
        if not self.free.any():
            return self._as_action(land.measure(mean[self.free]), mean)
        proposals = self._peaks_against(mean)[:_PROPOSALS]
        if len(faced) > 1:
            landmarks = [proposals[0].point, mean[self.free]]
            density = _LINE_DENSITY if self.free.sum() == 1 else _BOX_DENSITY
            for sample in _samples(faced, shares):
                peaks = survey(self._landscape(*sample), landmarks, density)
                proposals += peaks[:_PROPOSALS]
        points = np.unique([peak.point for peak in proposals], axis=0)
        top = climb_each_hill(land, points)
        if self.utility.is_noisy:
            top = land.measure(top.point)  # the highest of many draws was a lucky one
        return self._as_action(top, mean)

    def _peaks_against(self, profile: Floats) -> list[Peak]:
        land = self._landscape(profile[None], np.ones(1))
        peaks = survey(land, self._landmarks(profile))
        self.utility.check_for_noise(self._placed(peaks[0].point, profile))
        return peaks

    def _landmarks(self, profile: Floats) -> list[Floats]:
        """Her own action and her nearest rivals', since payoffs often jump where actions meet."""
        action, owner = profile[self.free], self.utility.owner
        is_alike = np.bincount(owner)[owner] == len(action)
        rivals = self.region.clip(profile[is_alike & ~self.own].reshape(-1, len(action)))
        nearest = np.argsort(np.abs(rivals - action).sum(axis=1), kind="stable")[:_MOST_RIVALS]
        return [action, *rivals[nearest]]

    def _distinct(self, trail: Floats) -> tuple[Floats, Floats]:
        """What the others played, in sorted order, and in what share of the rounds."""
        faced = np.where(self.free, 0.0, trail)
        faced = faced[np.lexsort(faced.T)]
        is_new = np.r_[True, (faced[1:] != faced[:-1]).any(axis=1) | self.utility.is_noisy]
        counts = np.diff(np.r_[np.flatnonzero(is_new), len(trail)])
        return faced[is_new], counts / len(trail)

    def _landscape(self, faced: Floats, shares: Floats) -> Landscape:
        """Her mean payoff against the profiles, as a function of her action."""
        batch = max(1, _BATCH // faced.size)
        columns = np.flatnonzero(self.free)

        def heights(points: Floats) -> Floats:
            means = np.empty(len(points))
            for start in range(0, len(points), batch):
                actions = points[start : start + batch]
                profiles = np.repeat(faced[None], len(actions), axis=0)
                profiles[:, :, columns] = actions[:, None]
                paid = self.utility.values(profiles.reshape(-1, faced.shape[1]))[:, self.player]
                means[start : start + batch] = (paid.reshape(len(actions), -1) * shares).sum(axis=1)
            return means

        return Landscape(heights, self.region)

    def _placed(self, point: Floats, profile: Floats) -> Floats:
        profile = profile.copy()
        profile[self.free] = point
        return profile

    def _as_action(self, peak: Peak, profile: Floats) -> Peak:
        return Peak(self._placed(peak.point, profile)[self.own], peak.height)


def _samples(faced: Floats, shares: Floats) -> list[tuple[Floats, Floats]]:
    """Few profiles, with shares, that stand for many: typical ones, and then the extremes.

    The extremes matter because one round near a pole can outweigh all the rest.
    """
    count = min(max(len(faced) // 32, 12), 64)
    if len(faced) <= count:
        return [(faced, shares)]
    quantiles = np.searchsorted(np.cumsum(shares), (np.arange(count) + 0.5) / count)
    typical, repeats = np.unique(quantiles, return_counts=True)
    varied = faced[:, np.ptp(faced, axis=0) > 0][:, :4]
    extremes = np.unique([*varied.argmin(axis=0), *varied.argmax(axis=0), 0])
    return [
        (faced[typical], repeats / count),
        (faced[extremes], shares[extremes] / shares[extremes].sum()),
    ]


def climb_each_hill(land: Landscape, points: Floats) -> Peak:
    """Climb from the best point, and from every other that a valley parts from the tops so far."""
    starts = sorted(map(land.measure, points), key=lambda peak: -peak.height)
    tops = [climb(land, starts[0])]
    for start in starts[1:]:
        if all(_is_apart(land, start, top) for top in tops):
            tops.append(climb(land, start))
    return pass_kinks(land, highest(*tops))


def _is_apart(land: Landscape, start: Peak, top: Peak) -> bool:
    way = top.point - start.point
    if (np.abs(way) <= land.region.lengths(top.point) / 1000).all():
        return False
    return land.measure(start.point + way / 2).height < start.height

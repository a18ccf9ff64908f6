"""From a point in a box up to the top of its own peak, as long as the way is smooth."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats
from hannan.games.continuous import line_search
from hannan.games.continuous.line_search import ROUNDING, Heights, Spot
from hannan.games.continuous.region import Region


class Peak(NamedTuple):
    point: Floats
    height: float


class Landscape(NamedTuple):
    """A function to maximize over a region whose sides all have some length."""

    heights: Heights
    region: Region

    def measure(self, point: Floats) -> Peak:
        return Peak(point, float(self.heights(point[None])[0]))

    def slopes(self, point: Floats, steps: Floats) -> tuple[float, Floats]:
        """The height at a point, and differences around it that stay in the region."""
        size = len(point)
        steps = np.maximum(steps, np.spacing(np.abs(point)))
        above = self.region.clip(point + np.diag(steps))
        below = self.region.clip(point - np.diag(steps))
        found = self.heights(np.vstack([above, below, point]))
        return float(found[-1]), (found[:size] - found[size:-1]) / np.diag(above - below)

    def line(self, point: Floats, axis: int) -> Heights:
        """The function of one coordinate, with the others held at a point."""

        def heights(places: Floats) -> Floats:
            points = np.repeat(point[None], len(places), axis=0)
            points[:, axis] = places
            return self.heights(points)

        return heights


def highest(*peaks: Peak) -> Peak:
    """Of peaks that tie, the first."""
    return max(peaks, key=lambda peak: peak.height)


def moved(point: Floats, axis: int, spot: Spot) -> Peak:
    point = point.copy()
    point[axis] = spot.place
    return Peak(point, spot.height)


def climb(land: Landscape, start: Peak) -> Peak:
    """Go uphill within a small window, which widens whenever the climb ends at its edge.

    A long first step could leave the foot of a narrow peak for the side of a broad one.
    """
    region = land.region
    if len(start.point) == 1:
        return ascend_axes(land, start)
    top, radii = start, np.minimum(region.lengths(start.point), region.sides / 64)
    for _ in range(60):
        before = top
        top = _climb_within(land, top, region.around(top.point, radii))
        lengths = region.lengths(top.point)
        if (np.abs(top.point - before.point) > 0.99 * radii).any():
            radii = 8 * radii
        elif (radii > 100 * lengths).any():
            radii = np.minimum(radii, lengths)  # the peak is on a finer scale than the window
        else:
            break
    return top


def ascend_axes(land: Landscape, top: Peak) -> Peak:
    low, high = land.region
    for axis, length in enumerate(land.region.lengths(top.point)):
        start = Spot(float(top.point[axis]), top.height)
        line = land.line(top.point, axis)
        spot = line_search.ascend(line, start, float(length) / 1000, low[axis], high[axis])
        top = moved(top.point, axis, spot)
    return top


def _climb_within(land: Landscape, start: Peak, window: Region) -> Peak:
    """L-BFGS-B, in units in which the window's sides and the first slope are 1."""
    from scipy.optimize import minimize

    top, steps = start, 1e-6 * land.region.lengths(start.point)
    unit = np.abs(land.slopes(start.point, steps)[1] * window.sides).max()
    if unit <= ROUNDING * abs(start.height) or not window.sides.all():
        return start

    def cost(shares: Floats) -> tuple[float, Floats]:
        nonlocal top
        point = window.at(shares)
        height, slopes = land.slopes(point, steps)
        top = highest(top, Peak(point, height))
        return (start.height - height) / unit, -slopes * window.sides / unit

    shares = (start.point - window.low) / window.sides
    options = {"ftol": 1e-13, "gtol": 1e-7, "maxls": 12, "maxfun": 100 + 20 * len(shares)}
    bounds = [(0, 1)] * len(shares)
    minimize(cost, shares, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return top

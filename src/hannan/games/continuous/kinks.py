"""The rest of the way to a peak that lies on a kink or at a cliff, where slopes mislead."""

from __future__ import annotations

import numpy as np

from hannan.base.arrays import Floats
from hannan.games.continuous.climbing import Landscape, Peak, ascend_axes, climb, highest
from hannan.games.continuous.line_search import ROUNDING, scan
from hannan.games.continuous.region import Region


def pass_kinks(land: Landscape, top: Peak) -> Peak:
    """Go on from where `climb` stalled.

    Steps that are 8 times shorter show 64 times less bend where a function is smooth, 8 times
    less at a kink, and no less at a cliff.
    """
    region = land.region
    if len(top.point) == 1:
        return top
    lengths = region.lengths(top.point)
    inward = np.where(top.point < region.middle, lengths, -lengths)
    long_bend = _bend(land, top, inward / 1000)
    short_bend = _bend(land, top, inward / 8000)
    if short_bend <= long_bend / 24 + 100 * len(lengths) * ROUNDING * abs(top.height):
        return top
    if short_bend > long_bend / 2:
        return _follow_cliff(land, top)
    window = region.around(top.point, 4 * lengths.max())
    return ascend_axes(land, highest(top, _shrink_ellipsoid(land, window)))


def _bend(land: Landscape, top: Peak, move: Floats) -> float:
    """How far steps along the axes fail to add up, or to cancel the steps back."""
    point, steps = top.point, np.diag(move)
    has_room = land.region.clip(point - move) == point - move
    ahead = land.heights(point + steps) - top.height
    behind = land.heights(point - steps[has_room]) - top.height
    together = land.measure(point + move).height - top.height
    return float(np.abs([together - ahead.sum(), *(ahead[has_room] + behind)]).max())


def _follow_cliff(land: Landscape, top: Peak) -> Peak:
    """Climb along an edge, such as that of a budget beyond which a penalty falls.

    Seen from a safe point inland, the best height along each ray changes smoothly with the ray.
    """
    region = land.region
    lengths = region.lengths(top.point)
    uphill = land.slopes(top.point, lengths / 1000)[1] * lengths
    if not uphill.any():
        return top
    inland = region.clip(top.point + uphill / np.abs(uphill).max() * lengths / 4)

    def best_on_ray(through: Floats) -> float:
        nonlocal top

        def points(distances: Floats) -> Floats:
            return region.clip(inland + distances[:, None] * (through - inland))

        best = scan(lambda distances: land.heights(points(distances)), np.linspace(0, 4, 9))[0]
        top = highest(top, Peak(points(np.array([best.place]))[0], best.height))
        return best.height

    rays = Landscape(lambda points: np.array([best_on_ray(point) for point in points]), region)
    climb(rays, rays.measure(top.point))
    return top


def _shrink_ellipsoid(land: Landscape, window: Region) -> Peak:
    """The ellipsoid method, which is slow, but sure for any concave function."""
    n = len(window.low)
    # The ellipsoid is in shares of the window. It starts off center, where kinks are rarer.
    center = 0.5 + np.random.default_rng(0).uniform(-0.01, 0.01, n)
    axes = np.eye(n) * n**0.5
    growth, squeeze = n / (n * n - 1) ** 0.5, 1 - ((n - 1) / (n + 1)) ** 0.5
    top = Peak(window.middle, -np.inf)
    for _ in range(50 * n * (n + 1)):
        extents = np.abs(axes).max(axis=1)
        uphill = np.clip(center, 0, 1) - center
        if not uphill.any():
            point = window.at(center)
            steps = np.clip(1e-4 * extents, 1e-13, 1e-7) * window.sides
            height, slopes = land.slopes(point, steps)
            top = highest(top, Peak(point, height))
            uphill = slopes * window.sides
        cut = uphill @ axes
        if not cut.any() or extents.max() < 1e-12:
            break
        cut = cut / np.abs(cut).max()
        cut = cut / np.linalg.norm(cut)
        move = axes @ cut
        center = center + move / (n + 1)
        axes = growth * (axes - squeeze * np.outer(move, cut))
    return top

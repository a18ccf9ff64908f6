"""The peaks of a function over a whole box: look everywhere, at every scale, and then climb."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from hannan.base.arrays import Floats
from hannan.games.continuous.climbing import Landscape, Peak, climb, highest, moved
from hannan.games.continuous.kinks import pass_kinks
from hannan.games.continuous.line_search import scan
from hannan.games.continuous.region import Region, marks

_GRID_POINTS = {2: 65, 3: 21, 4: 9}  # on each side; in more dimensions, points are drawn at random
_RANDOM_POINTS = 512
_MOST_CLIMBS = 8  # from one grid
_FLAT_DENSITY = 16  # times more points are tried on a line that shows no slope at all


def survey(land: Landscape, landmarks: Sequence[Floats], density: float = 1.0) -> list[Peak]:
    """The peaks that were found, best first. None of the landmarks is higher than that one.

    Args:
        land: What to search.
        landmarks: Points near which to look closely. The first wins any tie.
        density: The share of the usual number of points to try.
    """
    known = [land.measure(point) for point in landmarks]
    if len(land.region.low) == 1:
        peaks = _scan_axis(land, landmarks[0], 0, landmarks, density)
    else:
        peaks = _search_box(land, known, density)
    peaks.sort(key=lambda peak: -peak.height)
    return [highest(*known, peaks[0]), *peaks[1:]]


def _scan_axis(
    land: Landscape, through: Floats, axis: int, landmarks: Sequence[Floats], density: float
) -> list[Peak]:
    low, high = float(land.region.low[axis]), float(land.region.high[axis])
    near = [float(point[axis]) for point in landmarks]
    line = land.line(through, axis)
    spots = scan(line, marks(low, high, near, density))
    is_flat = len(spots) == 1 and (line(np.array([low, high])) == spots[0].height).all()
    if is_flat and density == 1:
        spots = scan(line, marks(low, high, near, _FLAT_DENSITY))
    return [moved(through, axis, spot) for spot in spots]


def _search_box(land: Landscape, known: list[Peak], density: float) -> list[Peak]:
    region = land.region
    scattered = region.scatter(round(_RANDOM_POINTS * density), np.random.default_rng(0))
    starts = [
        known[0],
        _best_on_diagonal(land, density),
        *_best_of(scattered, land.heights(scattered), 2),
        *_hilltops(land, region, density),
    ]
    peaks = [climb(land, start) for start in starts]
    top = _cross_valleys(land, highest(*peaks, *known), density)

    # In a wide box the grid was too coarse for the part that matters, which is now known.
    nearby = region.around(top.point, 4 * region.lengths(top.point).max())
    if (nearby.sides < region.sides / 2).any():
        peaks += [climb(land, start) for start in _hilltops(land, nearby, density)]
    return [pass_kinks(land, highest(top, *peaks)), *peaks]


def _best_of(points: Floats, heights: Floats, count: int) -> list[Peak]:
    order = np.argsort(-heights, kind="stable")[:count]
    return [Peak(points[i], float(heights[i])) for i in order]


def _best_on_diagonal(land: Landscape, density: float) -> Peak:
    """Where no one coordinate can leave a plateau, all of them together often can."""
    region, origin = land.region, land.region.origin
    back, forth = float((region.low - origin).min()), float((region.high - origin).max())

    def heights(shifts: Floats) -> Floats:
        return land.heights(region.clip(origin + shifts[:, None]))

    best = scan(heights, marks(back, forth, [], density / 4))[0]
    return Peak(region.clip(origin + best.place), best.height)


def _hilltops(land: Landscape, window: Region, density: float) -> list[Peak]:
    """Points of an even cover that are no lower than their neighbors, the highest first."""
    size = len(window.low)
    if size not in _GRID_POINTS:
        draws = np.random.default_rng(0).random((round(_RANDOM_POINTS * density), size))
        points = window.at(np.vstack([draws, draws.round()]))
        return _best_of(points, land.heights(points), 3)
    from scipy.ndimage import maximum_filter, minimum_filter

    count = round(_GRID_POINTS[size] * density ** (1 / size))
    shares = np.indices([count] * size).reshape(size, -1).T / (count - 1)
    points = window.at(shares)
    grid = land.heights(points).reshape([count] * size)
    is_top = (grid == maximum_filter(grid, 3)) & (grid > minimum_filter(grid, 3))
    return _best_of(points[is_top.ravel()], grid[is_top], _MOST_CLIMBS)


def _cross_valleys(land: Landscape, top: Peak, density: float) -> Peak:
    """Scan the whole of each axis through the top, and climb again, until that gains nothing."""
    for _ in range(5):
        before = top
        for axis in range(len(top.point)):
            top = highest(top, _scan_axis(land, top.point, axis, [top.point], density / 4)[0])
        if top.height - before.height <= 1e-12 * abs(before.height):
            break
        top = climb(land, top)
    return top

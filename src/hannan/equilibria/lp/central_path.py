"""Mehrotra's step along the central path, for any problem that can solve its Newton system."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from hannan.base.arrays import Floats

Point = tuple[Floats, Floats]  # positive primal and dual variables, which pair off entry by entry


def stepped(point: Point, newton: Callable[[Floats], Point]) -> Point | None:
    """The next point, or None if rounding has taken over.

    Args:
        newton: Given a change in each pair's product, the move that makes it and mends feasibility.
    """
    products = point[0] * point[1]
    total = float(products.sum())
    predictor = newton(-products)
    primal, dual = _moved(point, predictor, 1.0)
    centering = min(1.0, float(primal @ dual) / total) ** 3 * total / len(products)
    primal, dual = _moved(point, newton(centering - products - predictor[0] * predictor[1]), 0.99)
    both = np.concatenate([primal, dual])
    return (primal, dual) if both.min() > 1e-100 and both.max() < 1e100 else None


def _moved(point: Point, move: Point, eagerness: float) -> Point:
    """Take the whole move, or else that share of the way to the first zero."""
    fastest_fall = -min((move[0] / point[0]).min(), (move[1] / point[1]).min())
    step = eagerness / max(fastest_fall, eagerness)
    return point[0] + step * move[0], point[1] + step * move[1]

"""A user's utility function, plain or compiled: its values, gradients and best responses."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError
from numba.extending import is_jitted, register_jitable

from hannan.base import inputs
from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError
from hannan.games.stage import BOARD, Stage, Turn, rules
from hannan.numerics.kernel import Callback, Kernel, compile_error, words_at
from hannan.numerics.memory import WORD

_STEP = 6e-6  # the cube root of the precision, best for a second-order difference


@register_jitable
def _differences(
    value: Any, x: Floats, here: Floats, low: Floats, high: Floats, owner: Ints
) -> Floats:
    """Second-order differences that never leave the box."""
    slopes = np.zeros(len(x))
    for i in range(len(x)):
        side, k = high[i] - low[i], owner[i]
        h = min(_STEP * min(side, max(abs(x[i]), side / 100)), side / 4)
        near, far = x.copy(), x.copy()
        if h == 0:
            continue
        if low[i] <= x[i] - h and x[i] + h <= high[i]:
            near[i], far[i] = x[i] - h, x[i] + h
            slopes[i] = (value(far)[k] - value(near)[k]) / (far[i] - near[i])
        else:
            h = h if x[i] - h < low[i] else -h
            near[i], far[i] = x[i] + h, x[i] + 2 * h
            slopes[i] = (4 * value(near)[k] - 3 * here[k] - value(far)[k]) / (2 * h)
    return slopes


def _checked(name: str, function: Any, size: int) -> Any:
    def call(x: Floats) -> Floats:
        try:
            with np.errstate(all="ignore"):
                return inputs.returned(name, function(x.copy()), size, x).copy()
        except (ArithmeticError, IndexError, TypeError, ValueError, NumbaError) as error:
            if isinstance(error, InputError):
                raise
            if isinstance(error, NumbaError):
                raise compile_error(name, error) from None
            raise InputError(f"{name} failed at {x.tolist()}: {error!r}") from error

    return call


def _compiled(function: Any, size: int) -> Any:
    def call(x: Floats) -> Floats:
        values = np.atleast_1d(np.asarray(function(x.copy()), np.float64))
        if len(values) != size or not np.isfinite(values).all():
            raise ValueError
        return values

    return numba.njit(call)


@numba.njit
def _tabulate(value: Any, profiles: Floats, out: Floats) -> None:
    for i in range(len(profiles)):
        values = value(profiles[i])
        for k in range(out.shape[1]):
            out[i, k] = values[k]


class Utility:
    """Checks every answer of the user's functions, and names the point where one fails."""

    def __init__(self, utility: Any, gradient: Any, low: Floats, high: Floats, owner: Ints) -> None:
        if not callable(utility) or not (gradient is None or callable(gradient)):
            raise InputError("utility and gradient must be functions of the profile x")
        self.utility, self.gradient = utility, gradient
        self.low, self.high, self.owner, self.players = low, high, owner, int(owner[-1]) + 1
        self.value = _checked("utility", utility, self.players)
        self.slope = gradient and _checked("gradient", gradient, len(low))
        middle = (low + high) / 2
        self.value(middle)
        if self.slope:
            self.slope(middle)

    def __reduce__(self) -> Any:
        return Utility, (self.utility, self.gradient, self.low, self.high, self.owner)

    @cached_property
    def _fast_value(self) -> Any:
        return _compiled(self.utility, self.players)

    def values(self, profiles: Floats) -> Floats:
        out = np.empty((len(profiles), self.players))
        if is_jitted(self.utility) and len(profiles) > 1000:
            try:
                _tabulate(self._fast_value, np.ascontiguousarray(profiles), out)
                return out
            except Exception:  # the plain loop finds the point and explains it
                pass
        for i, x in enumerate(profiles):
            out[i] = self.value(x)
        return out

    def _slope_at(self, x: Floats, here: Floats) -> Floats:
        if self.slope:
            return self.slope(x)
        return _differences(self.value, x, here, self.low, self.high, self.owner)

    def slopes(self, profiles: Floats) -> Floats:
        return np.array([self._slope_at(x, self.value(x)) for x in profiles])

    def _respond(self, board: Any, row: int, _: int) -> None:
        size = len(self.low)
        x = words_at(row + WORD * int(board["strategies"]), size)
        here = self.value(x)
        words_at(row + WORD * int(board["payoffs"]), size)[:] = self._slope_at(x, here)
        words_at(row + WORD * int(board["record"]), self.players)[:] += here

    @cached_property
    def _kernel(self) -> Kernel:
        value, low, high, owner = self._fast_value, self.low, self.high, self.owner
        slope = self.gradient and _compiled(self.gradient, len(low))

        def utility(turn: Turn) -> None:
            x = turn.strategies[: len(low)]
            here = value(x)
            slopes = _differences(value, x, here, low, high, owner) if slope is None else slope(x)
            for i in range(len(x)):
                turn.payoffs[i] = slopes[i]
            for k in range(len(here)):
                turn.record[k] += here[k]

        return rules(utility)

    def stage(self) -> Stage:
        fast = is_jitted(self.utility) and (self.gradient is None or is_jitted(self.gradient))
        kernel = self._kernel if fast else Callback(self._respond, BOARD)
        return Stage(kernel, np.array([len(self.low)]), record=self.players)

    def best_fixed(self, trail: Floats) -> tuple[Floats, Floats]:
        """Each player's best fixed action against the profiles, and its mean utility."""
        found = [self._best_for(k, trail) for k in range(self.players)]
        return np.concatenate([x for x, _ in found]), np.array([value for _, value in found])

    def _best_for(self, k: int, trail: Floats) -> tuple[Floats, float]:
        from hannan.games.continuous.peaks import peak

        own, profiles = self.owner == k, trail.copy()
        low, sides = self.low[own], (self.high - self.low)[own]

        def mean_utility(share: Floats) -> float:
            profiles[:, own] = np.minimum(low + sides * share, self.high[own])
            return float(self.values(profiles)[:, k].mean())

        played = (trail[:, own].mean(axis=0) - low) / np.where(sides > 0, sides, 1)
        share, value = peak(mean_utility, np.clip(played, 0, 1), thorough=len(trail) == 1)
        return low + sides * share, value

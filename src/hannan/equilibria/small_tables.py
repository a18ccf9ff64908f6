"""Compiled checks of a small table, where NumPy would spend its time on the calls themselves."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import cast
from weakref import WeakKeyDictionary

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.equilibria.mixture import FinitePlay, Mixture
from hannan.games.finite.game import FiniteGame
from hannan.games.finite.table import ZeroSumGame
from hannan.numerics.compiler import compiled, inline

_MOST_CELLS = 10**5
_MOST_JOINT_WORK = 5 * 10**4  # cells times actions
_LARGEST_PAYOFF = 1e300  # differences of larger ones could overflow
_PLAIN_LISTS = list, tuple, np.ndarray  # which have no labels to be matched


@compiled
def _normalize(values: Floats, sizes: Ints) -> bool:
    """Make each stretch of values sum to 1. False unless each was plainly a distribution."""
    start = 0
    for size in sizes:
        total = 0.0
        for i in range(start, start + size):
            if not values[i] >= 0:
                return False
            total += values[i]
        if not abs(total - 1) <= 1e-6:
            return False
        for i in range(start, start + size):
            values[i] /= total
        start += size
    return True


@inline
def _sign_and_start(payoffs: Floats, k: int, cells: int) -> tuple[float, int]:
    """Where player k's table is. A zero-sum game holds only the first player's."""
    if k * cells < len(payoffs):
        return 1.0, k * cells
    return -1.0, 0


@inline
def _chance_of_others(strategies: Floats, shape: Ints, k: int, others: int) -> float:
    chance, end = 1.0, len(strategies)
    for rival in range(len(shape) - 1, -1, -1):
        end -= shape[rival]
        if rival != k:
            others, action = divmod(others, shape[rival])
            chance *= strategies[end + action]
    return chance


@compiled
def _independent_gains(payoffs: Floats, shape: Ints, strategies: Floats, out: Floats) -> None:
    """Each player's best gain goes to the start of `out`, and the rest is scratch."""
    cells = 1
    for n in shape:
        cells *= n
    stride, first = cells, 0
    for k in range(len(shape)):
        n = shape[k]
        stride //= n
        own, paid = strategies[first : first + n], out[len(shape) : len(shape) + n]
        first += n
        sign, start = _sign_and_start(payoffs, k, cells)
        # Payoffs count from the likeliest action's, so that a large common part costs no digits.
        likeliest = 0
        for j in range(n):
            paid[j] = 0.0
            if own[j] > own[likeliest]:
                likeliest = j
        for others in range(cells // n):
            chance = sign * _chance_of_others(strategies, shape, k, others)
            if chance != 0:
                at = start + others // stride * stride * n + others % stride
                for j in range(n):
                    paid[j] += chance * (
                        payoffs[at + j * stride] - payoffs[at + likeliest * stride]
                    )
        best, expected = 0.0, 0.0
        for j in range(n):
            best = max(best, paid[j])
            expected += own[j] * paid[j]
        out[k] = best - expected


@compiled
def _joint_gains(payoffs: Floats, shape: Ints, joint: Floats, coarse: bool, out: Floats) -> None:
    """Likewise. A coarse deviation is one action, and a correlated one an action for each told."""
    cells = stride = len(joint)
    for k in range(len(shape)):
        n = shape[k]
        stride //= n
        sign, start = _sign_and_start(payoffs, k, cells)
        gains = out[len(shape) : len(shape) + n]
        out[k] = 0.0
        for told in range(n):
            if told == 0 or not coarse:
                for j in range(n):
                    gains[j] = 0.0
            for block in range(0, cells, n * stride):
                for first in range(block, block + stride):
                    chance = sign * joint[first + told * stride]
                    obeying = payoffs[start + first + told * stride]
                    for j in range(n):
                        gains[j] += chance * (payoffs[start + first + j * stride] - obeying)
            if told == n - 1 or not coarse:
                best = gains[0]
                for j in range(n):
                    best = max(best, gains[j])
                out[k] += best


@compiled
def _marginals(shape: Ints, joint: Floats, strategies: Floats) -> None:
    stride, first = len(joint), 0
    for n in shape:
        stride //= n
        for action in range(n):
            total = 0.0
            for block in range(action * stride, len(joint), n * stride):
                for cell in range(block, block + stride):
                    total += joint[cell]
            strategies[first + action] = total
        first += n


class SmallTable:
    """A table, laid out for the compiled checks."""

    def __init__(self, payoffs: Floats, shape: tuple[int, ...]) -> None:
        self._payoffs = payoffs.ravel().view()
        self._payoffs.flags.writeable = False  # as most are, so that one compilation serves
        self._shape, self._sizes = shape, np.array(shape)
        self._cells = np.array([math.prod(shape)])
        self._room = len(shape) + max(shape)
        self._takes_joints = math.prod(shape) * sum(shape) <= _MOST_JOINT_WORK

    def read(self, given: object) -> FinitePlay | None:
        """Play that is plainly well formed, or None if it needs a closer look."""
        if type(given) is np.ndarray and given.shape == self._shape and given.dtype == float:
            joint = given.flatten()
            if _normalize(joint, self._cells):
                return joint.reshape(self._shape)
        if type(given) not in (list, tuple):
            return None
        parts = cast(Sequence[Floats], given)
        for part in parts:
            if type(part) not in _PLAIN_LISTS:
                return None
        try:
            if tuple(map(len, parts)) != self._shape:
                return None
            strategies = np.concatenate(parts)
        except (TypeError, ValueError):
            return None
        if strategies.ndim != 1 or strategies.dtype != float:
            return None
        if not _normalize(strategies, self._sizes):
            return None
        rows, start = [], 0
        for n in self._shape:
            rows.append(strategies[None, start : start + n])
            start += n
        return Mixture(np.array([1.0]), tuple(rows))

    def gains(self, play: FinitePlay, concept: str) -> list[float] | None:
        """Each player's best gain, or None if matrix products would be quicker."""
        out = np.empty(self._room)
        if isinstance(play, Mixture):
            if len(play.weights) > 1:
                return None
            strategies = np.concatenate(play.strategies, axis=1, dtype=float)[0]
            _independent_gains(self._payoffs, self._sizes, strategies, out)
        elif not self._takes_joints:
            return None
        elif concept == "nash":
            strategies = np.empty(sum(self._shape))
            _marginals(self._sizes, play.ravel(), strategies)
            _independent_gains(self._payoffs, self._sizes, strategies, out)
        else:
            _joint_gains(self._payoffs, self._sizes, play.ravel(), concept == "coarse", out)
        return out.tolist()[: len(self._shape)]


_known: WeakKeyDictionary[FiniteGame, SmallTable | None] = WeakKeyDictionary()


def small_table(game: FiniteGame) -> SmallTable | None:
    """The game's table, if it holds a small and dense one."""
    try:
        return _known[game]
    except KeyError:
        _known[game] = table = _laid_out(game)
        return table


def _laid_out(game: FiniteGame) -> SmallTable | None:
    if not game.has_table or game.cells > _MOST_CELLS:
        return None
    if min(game.low.tolist()) < -_LARGEST_PAYOFF or max(game.high.tolist()) > _LARGEST_PAYOFF:
        return None
    payoffs = cast(ZeroSumGame, game).matrix if hasattr(game, "matrix") else game.payoffs
    return SmallTable(payoffs, game.shape) if isinstance(payoffs, np.ndarray) else None

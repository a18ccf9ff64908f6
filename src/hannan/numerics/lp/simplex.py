"""A dense simplex method for matrix games: exact, and the fastest way from a good guess.

It maximizes sum(y) subject to B y <= 1, where B is the matrix with its value moved into [1, 2].
The tableau's row m has the costs. Its column n has the right side, and column n + 1 a positive
stand-in for it, nudged to break ties. Primal pivots solve the stand-in, and dual pivots then mend
the true right side, so any basis is a start.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.numerics.compiler import compiled, inline
from hannan.numerics.lanes import load, store
from hannan.numerics.lp.work import Work
from hannan.numerics.memory import WIDTH, aligned, part
from hannan.numerics.packs import Pack, fused, if_below, larger, min_of, smaller, spread
from hannan.numerics.streams import uniform
from hannan.numerics.sums import dot
from hannan.numerics.vectors import copy, favorite, fill, greatest, least, padded, row, scale

_OPTIMAL, _LEAST_PIVOT, _NUDGE = 1e-13, 1e-10, 1e-8
_WORST_INVERSE = 1e7
_FRESH, _PRIMAL, _DUAL, _DONE = range(4)  # the phases
_CELLS_PER_STEP = 5 * 10**7  # that pivots update between heartbeats
_DUST = 1e-14  # a smaller share of a mixture is rounding
_BAND = 4  # rows that share a trip along the pivot row


@inline
def _eliminate(line: Floats, factor: float, lead: Pack, j: int, squares: Pack) -> Pack:
    value = fused(factor, lead, load(line, j))
    store(line, j, value)
    return fused(value, value, squares)


@inline
def _pivot(
    tableau: Floats, column: Floats, squares: Floats, leaving: int, entering: int, upward: bool
) -> None:
    """Exchange a row's variable with a column's, and sum the squares of each column."""
    pitch = len(squares)
    lead, inverse = row(tableau, leaving, pitch), 1.0 / column[leaving]
    for i in range(len(column)):
        tableau[i * pitch + entering] = 0.0
    lead[entering], column[leaving] = 1.0, 0.0
    scale(lead, inverse, lead)
    fill(squares, 1.0)
    for passed in range(0, len(column), _BAND):
        i = len(column) - _BAND - passed if upward else passed
        a, b, c, d = -column[i], -column[i + 1], -column[i + 2], -column[i + 3]
        for j in range(0, pitch, WIDTH):
            ahead, sums = load(lead, j), load(squares, j)
            sums = _eliminate(row(tableau, i, pitch), a, ahead, j, sums)
            sums = _eliminate(row(tableau, i + 1, pitch), b, ahead, j, sums)
            sums = _eliminate(row(tableau, i + 2, pitch), c, ahead, j, sums)
            store(squares, j, _eliminate(row(tableau, i + 3, pitch), d, ahead, j, sums))


@inline
def _gather(out: Floats, tableau: Floats, pitch: int, j: int) -> None:
    for i in range(len(out)):
        out[i] = tableau[i * pitch + j]


@inline
def _steepest(values: Floats, squares: Floats, room: Floats) -> int:
    """The entry that is most negative for the length of its edge, or -1."""
    for i in range(0, len(values), WIDTH):
        value = load(values, i)
        store(room, i, if_below(value, -_OPTIMAL, value * value / load(squares, i), 0.0))
    best = favorite(part(room, 0, len(values)))
    return best if room[best] > 0.0 else -1


@inline
def _blocking(slack: Floats, rates: Floats, sign: float, room: Floats) -> int:
    """Harris's test: of those that nearly block first, the one with the largest pivot, or -1."""
    reaches = spread(math.inf)
    for i in range(0, len(slack), WIDTH):
        rate = sign * load(rates, i)
        steps = (larger(load(slack, i), 0.0) + _OPTIMAL) / rate
        reaches = smaller(if_below(_LEAST_PIVOT, rate, steps, math.inf), reaches)
    reach = min_of(reaches)
    for i in range(0, len(slack), WIDTH):
        rate = sign * load(rates, i)
        store(room, i, if_below(reach * rate, load(slack, i), 0.0, larger(rate, 0.0)))
    best = favorite(part(room, 0, len(slack)))
    return best if room[best] > _LEAST_PIVOT else -1


@inline
def _read_off(tableau: Floats, pitch: int, labels: Ints, m: int, mixtures: Floats) -> None:
    n = len(labels) - m
    fill(mixtures, 0.0)
    for i in range(m):
        if labels[i] >= m:
            mixtures[labels[i]] = tableau[i * pitch + n]
    for j in range(n):
        if labels[m + j] < m:
            mixtures[labels[m + j]] = tableau[m * pitch + j]
    for mixture in part(mixtures, 0, m), part(mixtures, m, n):
        dust, mass = _DUST * max(greatest(mixture), 0.0), 0.0
        for i in range(len(mixture)):
            mixture[i] = mixture[i] if mixture[i] > dust else 0.0
            mass += mixture[i]
        if 0.0 < mass < math.inf:
            scale(mixture, 1.0 / mass, mixture)
        else:
            fill(mixture, 1.0 / len(mixture))


@compiled
def _advance(
    tableau: Floats, labels: Ints, m: int, work: Floats, mixtures: Floats, phase: int, pivots: int
) -> int:
    """Pivot, write the mixtures of the basis reached, and return the phase to go on from."""
    n, size = len(labels) - m, len(work) // 4
    pitch = padded(n + 2)
    column, costs = part(work, 0, len(tableau) // pitch), part(tableau, m * pitch, n)
    squares, side, room = part(work, size, pitch), part(work, 2 * size, m), row(work, 3, size)
    if phase == _FRESH:
        fill(squares, 1.0)
        for i in range(m):
            nudge = _NUDGE * (1.0 + uniform(1, i))
            tableau[i * pitch + n + 1] = abs(tableau[i * pitch + n]) + nudge
        phase = _PRIMAL
    for count in range(pivots):
        entering = leaving = -1
        if phase == _PRIMAL:
            entering = _steepest(costs, part(squares, 0, n), room)
            phase = _PRIMAL if entering >= 0 else _DUAL
        _gather(side, tableau, pitch, n + 1 if phase == _PRIMAL else n)
        if phase == _DUAL:
            for i in range(m):
                line = row(tableau, i, pitch)
                column[i] = 1.0 + dot(line, line) if side[i] < -_OPTIMAL else 1.0
            leaving = _steepest(side, part(column, 0, m), room)
            if leaving >= 0:
                entering = _blocking(costs, part(tableau, leaving * pitch, n), -1.0, room)
        if entering >= 0:
            _gather(column, tableau, pitch, entering)
        if phase == _PRIMAL:
            leaving = _blocking(side, part(column, 0, m), 1.0, room)
        if entering < 0 or leaving < 0:
            phase = _DONE
            break
        # Sweeping up and down by turns starts on the rows that are still in the cache.
        _pivot(tableau, column, squares, leaving, entering, count % 2 == 1)
        left = labels[leaving]
        labels[leaving] = labels[m + entering]
        labels[m + entering] = left
    _read_off(tableau, pitch, labels, m, mixtures)
    return phase


@compiled
def _set_up(matrix: Floats, m: int, tableau: Floats, mixtures: Floats) -> int:
    """Fill in the first tableau, or at a saddle point the answer, and return the phase."""
    n = len(mixtures) - m
    pitch, lower, safest = padded(n + 2), -math.inf, 0
    minus_tops = part(tableau, m * pitch, n)  # of each column, where the costs will be
    fill(minus_tops, math.inf)
    for i in range(m):
        line = part(tableau, i * pitch, n)
        copy(line, part(matrix, i * n, n))
        for j in range(0, n, WIDTH):
            store(minus_tops, j, smaller(load(minus_tops, j), 0.0 - load(line, j)))
        worst = least(line)
        if worst > lower:
            lower, safest = worst, i
    leeway = -greatest(minus_tops) - lower
    if leeway < 1e-200:
        mixtures[safest] = mixtures[m + favorite(minus_tops)] = 1.0
        return _DONE
    for i in range(m):
        line = part(tableau, i * pitch, n)
        for j in range(0, n, WIDTH):
            store(line, j, fused(load(line, j) - lower, 1.0 / leeway, 1.0))
        tableau[i * pitch + n] = 1.0
    fill(part(tableau, m * pitch, n), -1.0)
    return _FRESH


def _start_at(tableau: Floats, labels: Ints, guess: Sequence[Floats]) -> None:
    """Pivot at once on the actions that a guess favors, unless they are nearly dependent."""
    m = len(guess[0])
    favored = sum(np.count_nonzero(p > 0.02 * (p @ p)) for p in guess) // 2
    # In a symmetric game, a basis of even size is nearly singular.
    size = int(min(favored | 1, *map(np.count_nonzero, guess)))
    rows, columns = (np.argsort(-p, kind="stable")[:size] for p in guess)
    top, side = tableau[rows], tableau[:, columns]
    try:
        inverse = np.linalg.inv(top[:, columns])
    except np.linalg.LinAlgError:
        return
    if not np.abs(inverse).max() < _WORST_INVERSE:
        return
    top[:, columns] = np.eye(size)
    top = inverse @ top
    tableau[:, columns] = 0.0
    tableau -= side @ top
    tableau[rows] = top
    labels[rows], labels[m + columns] = m + columns, rows


def simplex_steps(
    matrix: Floats, guess: Sequence[Floats] | None = None, most_pivots: int | None = None
) -> Work[tuple[Floats, Floats]]:
    """Both players' optimal mixtures at a corner; the row player maximizes."""
    m, n = matrix.shape
    height, pitch = m + _BAND - m % _BAND, padded(n + 2)
    cells, work_size = height * pitch, 4 * padded(max(height, pitch))
    memory = aligned(cells + work_size + m + n)
    tableau, work = memory[:cells], memory[cells : cells + work_size]
    mixtures, labels = memory[cells + work_size :], np.arange(m + n)
    entries = matrix.ravel()
    entries.flags.writeable = False  # as a game's are, so that one compilation serves both
    phase = _set_up(entries, m, tableau, mixtures)
    if guess is not None and phase != _DONE:
        _start_at(tableau.reshape(height, pitch), labels, guess)
    left, stride = most_pivots or 10 * (m + n), 2 * (1 + _CELLS_PER_STEP // (2 * cells))
    while phase != _DONE and left > 0:
        if left > stride:
            yield None
        phase = _advance(tableau, labels, m, work, mixtures, phase, min(left, stride))
        left -= stride
    return mixtures[:m].copy(), mixtures[m:].copy()

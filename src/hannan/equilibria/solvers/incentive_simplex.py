"""A simplex method for the best correlated or coarse equilibrium, in floats or in decimals.

It starts from the best cell, and dual pivots mend one violated incentive after another, so the
multipliers prove a bound all along. The objective is first nudged to break ties. Primal pivots
then mend what that changed.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Bools, Floats
from hannan.base.limits import memory_limit
from hannan.equilibria.lp.pricing import Tolerances
from hannan.equilibria.solvers import incentive_pivots as pivots
from hannan.equilibria.solvers.incentive_pivots import Basis, Program, Room
from hannan.equilibria.solvers.incentives import Incentives
from hannan.numerics.lp.work import Work

FLOAT_TOLERANCES = Tolerances(value=1e-12, cost=1e-11, pivot=1e-8, step=1e100)
_NUDGE = 10**7  # the objective is nudged by one part in this many
_DRIFT = 1e-9  # the error at which the inverse is computed anew
_FIRST_CAPACITY = 136
_COMPILED_WORK, _DECIMAL_WORK = 2 * 10**6, 10**5  # operations between heartbeats
_PIVOTS_PER_PLACE = 40  # for each place in the largest basis; more means going in circles
_FILLED_PER_STEP = 2**22
_STRETCH = 500  # pivots between two looks at the vertex
_MOST_RESTARTS = 20  # after a change of phase, or a spoiled inverse


class Vertex(NamedTuple):
    """Weights on the cells and multipliers on the deviations. Only at the end are both feasible."""

    weights: Floats
    multipliers: Floats
    optimal: bool


class IncentiveSimplex:
    """`worth` has an ordinary spread of about 1. It and `limits` hold the same numbers as `g`."""

    _program: Program
    _basis: Basis
    _room: Room

    def __init__(self, g: Incentives, worth: Floats, possible: Bools, limits: Tolerances) -> None:
        self._g, self._worth, self._possible, self._limits = g, worth, possible, limits
        self._number = type(limits.step)
        self._in_floats = worth.dtype != object
        nudges = np.random.default_rng(0).integers(2**30, 2**31, g.cells).astype(worth.dtype)
        self._nudged = worth - nudges / self._number(2**30 * _NUDGE)
        self._pivots = 0
        self.largest = 1  # the most cells that the basis has held

    @property
    def _size(self) -> int:
        return int(self._basis.size[0])

    def _set_up(self) -> Work[None]:
        """Start at the best cell. In a large game, even touching the memory takes a while."""
        g = self._g
        self._program = yield from _laid_out(g)
        values = yield from self._for_each_variable(0)
        costs = yield from self._for_each_variable(0)
        lengths = yield from self._for_each_variable(1)
        row = yield from self._for_each_variable(0)
        column = yield from self._for_each_variable(0)
        overlaps = yield from self._for_each_variable(0)
        best = np.where(self._possible, self._nudged, self._worth.min() - 1).argmax()
        size, played, binding = np.array([1]), np.array([best]), np.array([0])
        self._basis = Basis(size, played, binding, self._filled((1, 1), 1), values, costs, lengths)
        short, mixed = self._filled(1, 0), self._filled(g.cells, 0)
        rates = self._filled(max(g.shape), 0)
        self._room = Room(row, column, overlaps, short, short, short, mixed, rates)
        self._make_room(min(_FIRST_CAPACITY, g.cells + 8))
        yield None
        yield from self._refresh(self._nudged)

    def _for_each_variable(self, value: int) -> Work[Floats]:
        vector = np.empty(self._g.cells + self._g.deviations, self._worth.dtype)
        for first in range(0, len(vector), _FILLED_PER_STEP):
            vector[first : first + _FILLED_PER_STEP] = self._number(value)
            yield None
        return vector

    def vertices(self) -> Iterator[Vertex | None]:
        """The vertex after each stretch of pivots, until it is optimal or the method fails."""
        yield from self._set_up()
        primal = False
        for _ in range(_MOST_RESTARTS):
            status = pivots.PAUSED
            while status == pivots.PAUSED:
                if self._pivots > _PIVOTS_PER_PLACE * max(self.largest, sum(self._g.shape)):
                    return
                status = yield from self._stretch(primal)
                if status == pivots.FULL:
                    return
                if status == pivots.DONE:
                    primal = not primal
                try:
                    vertex = yield from self._settle(primal, anew=status == pivots.STUCK)
                except np.linalg.LinAlgError:
                    return
                yield vertex
                if vertex.optimal:
                    return

    def _stretch(self, primal: bool) -> Work[int]:
        """Pivot for long enough that a look at the vertex costs little beside it."""
        step = pivots.compiled_pivot_steps if self._in_floats else pivots.pivot_steps
        work = _COMPILED_WORK if self._in_floats else _DECIMAL_WORK
        end = self._pivots + _STRETCH
        while self._pivots < end:
            capacity = len(self._basis.played)
            most = 1 + work // (capacity**2 + 20 * len(self._basis.values))
            parts = self._program, self._basis, self._room, self._limits
            status, made = step(*parts, primal, min(most, end - self._pivots))
            self._pivots += made
            self.largest = max(self.largest, self._size)
            if status == pivots.FULL and self._make_room(capacity + 16 + capacity // 4):
                status = pivots.PAUSED
            if status != pivots.PAUSED:
                return status
            yield None
        return pivots.PAUSED

    def _settle(self, primal: bool, anew: bool) -> Work[Vertex]:
        """Clear the rounding that has built up, and make the vertex a start for more pivots."""
        basis, cells = self._basis, self._g.cells
        if self._in_floats and (anew or self._drift() > _DRIFT):
            self._invert()
        if primal:  # any later dual pivots only mend rounding, and need no nudges
            self._nudged = self._worth
        yield from self._refresh(self._nudged)
        yield None
        is_feasible = basis.values.min() >= -self._limits.value
        optimal = primal and is_feasible and basis.costs.min() >= -self._limits.cost
        vertex = Vertex(basis.values[:cells].copy(), np.maximum(basis.costs[cells:], 0), optimal)
        if not primal:
            np.maximum(basis.costs, 0, out=basis.costs)
        return vertex

    def _drift(self) -> float:
        """How far the inverse's own answer is from meeting the binding constraints."""
        size = self._size
        weights = self._filled(self._g.cells, 0)
        weights[self._basis.played[:size]] = self._basis.inverse[0, :size]
        gains = self._g.times(weights)[self._basis.binding[1:size] - self._g.cells]
        return float(np.abs(gains).max(initial=abs(weights.sum() - 1)))

    def _invert(self) -> None:
        size = self._size
        columns = self._g.columns(self._basis.played[:size]).tocsr()
        block = columns[self._basis.binding[1:size] - self._g.cells].toarray()
        self._basis.inverse[:size, :size] = np.linalg.inv(np.vstack([np.ones(size), block]).T)

    def _refresh(self, worth: Floats) -> Work[None]:
        """Compute the values and the costs from the inverse, with one round of refinement."""
        g, basis, size = self._g, self._basis, self._size
        played, binding = basis.played[:size], basis.binding[1:size] - g.cells
        inverse = basis.inverse[:size, :size]

        weights = self._filled(g.cells, 0)
        weights[played] = inverse[0]
        weights[played] -= np.append(weights.sum() - 1, g.times(weights)[binding]) @ inverse
        yield None
        slacks = -g.times(weights)
        slacks[binding] = 0
        yield None
        basis.values[: g.cells], basis.values[g.cells :] = weights, slacks

        multipliers, bound, costs = self._filled(g.deviations, 0), 0, -worth
        for _ in range(2):
            yield None
            change = inverse @ costs[played]
            bound -= change[0]
            multipliers[binding] -= change[1:]
            costs = bound + g.weighed(multipliers) - worth
        costs[played] = 0
        costs[~self._possible] = self._number("inf")
        basis.costs[: g.cells], basis.costs[g.cells :] = costs, multipliers

    def _make_room(self, capacity: int) -> bool:
        """Let the basis grow to this size, if memory allows."""
        if 32 * capacity**2 > memory_limit():
            return False
        capacity = 8 * (capacity // 8 | 1)  # an odd number of cache lines spreads columns over all
        old, more = self._basis, capacity - len(self._basis.played)
        inverse = self._filled((capacity, capacity), 0)
        inverse[: len(old.inverse), : len(old.inverse)] = old.inverse
        self._basis = old._replace(
            played=np.append(old.played, np.zeros(more, np.int64)),
            binding=np.append(old.binding, np.zeros(more, np.int64)),
            inverse=inverse,
        )
        self._room = self._room._replace(
            short_row=self._filled(capacity, 0),
            short_column=self._filled(capacity, 0),
            short_overlaps=self._filled(capacity, 0),
        )
        return True

    def _filled(self, shape: int | tuple[int, int], value: int) -> Floats:
        return np.full(shape, self._number(value), self._worth.dtype)


def _laid_out(g: Incentives) -> Work[Program]:
    size = len(g.shape), g.cells
    by_cell, by_action, by_others = (np.empty(size, g.tables[0].dtype) for _ in range(3))
    told, others = np.zeros(size, np.uint32), np.empty(size, np.uint32)
    for k, table in enumerate(g.tables):
        by_action[k] = table.ravel()
        by_others[k].reshape(table.T.shape)[:] = table.T
        yield None
        blocks = len(table), math.prod(g.shape[:k]), -1
        g.around_player(k, by_cell[k])[:] = table.reshape(blocks)
        g.around_player(k, others[k])[:] = np.arange(table.shape[1]).reshape(blocks[1:])
        if not g.coarse:
            g.around_player(k, told[k])[:] = np.arange(len(table))[:, None, None]
        yield None
    return Program(
        by_cell, by_action, by_others, told, others, np.array(g.shape), g.starts + g.cells
    )

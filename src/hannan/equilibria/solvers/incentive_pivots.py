"""The pivots of a simplex method for the best correlated or coarse equilibrium.

The program is: maximize worth . p subject to G p + slack = 0 and sum(p) = 1, with p and the slacks
at least 0. Its variables are the cells, and then the deviations' slacks. G is never built, and of
the basis only the square block of played cells and binding constraints is kept, as its inverse.
A pivot then costs the square of the support, however many deviations the game has.

These functions are compiled for floats, and run as they stand on decimals. So they have no float
literal and call no vector instruction.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.base.arrays import Floats, Ints
from hannan.equilibria.lp.pricing import Tolerances, blocking, most_negative
from hannan.numerics.compiler import compiled, inline

Indices = NDArray[np.uint32]  # unsigned, so that compiled code tests none for wrapping around

PAUSED, DONE, STUCK, FULL = range(4)


class Program(NamedTuple):
    """G, laid out for pivoting. The tables have a row for each player.

    Attributes:
        by_cell: Her payoff in each cell.
        by_action: Her payoffs, by her action and then by the others' profile.
        by_others: Her payoffs, by the others' profile and then by her action.
        told: What she is told in each cell: her action, or in the coarse case always 0.
        others: The others' profile in each cell.
        starts: The variable of each player's first deviation, and the number of variables.
    """

    by_cell: Floats
    by_action: Floats
    by_others: Floats
    told: Indices
    others: Indices
    shape: Ints
    starts: Ints


class Basis(NamedTuple):
    """A vertex.

    Attributes:
        size: One number: how many cells are played, and how many constraints bind.
        played: The cells in the basis.
        binding: The slacks outside the basis. Place 0 stands for sum(p) = 1.
        inverse: Entry (a, b) is the rate at which played cell b grows with constraint a's limit.
        values: Each variable's value.
        costs: Each variable's reduced cost: what a unit of it would lose.
        lengths: The squared length of each basic variable's row of the whole inverse.
    """

    size: Ints
    played: Ints
    binding: Ints
    inverse: Floats
    values: Floats
    costs: Floats
    lengths: Floats


class Room(NamedTuple):
    """Scratch space. The first three have a place for each variable.

    Attributes:
        row: How fast the leaving variable falls as each other one grows.
        column: How fast each variable falls as the entering one grows.
        overlaps: The product of each basic variable's row of the whole inverse with the leaving's.
        short_row: `row` at the binding slacks.
        short_column: `column` at the played cells.
        short_overlaps: `overlaps` at the played cells.
        mixed: A player's payoffs summed over deviations, by what she is told and the others do.
        rates: The total weight of those deviations, by what she is told.
    """

    row: Floats
    column: Floats
    overlaps: Floats
    short_row: Floats
    short_column: Floats
    short_overlaps: Floats
    mixed: Floats
    rates: Floats


@inline
def _clear(values: Floats) -> None:
    for i in range(len(values)):
        values[i] = 0


@inline
def _add(total: Floats, factor: float, values: Floats) -> None:
    for i in range(len(total)):
        total[i] += factor * values[i]


@inline
def _deviation(program: Program, slack: int) -> tuple[int, int, int]:
    """The player, what she is told, and what she plays instead."""
    k = 0
    while slack >= program.starts[k + 1]:
        k += 1
    told, instead = divmod(slack - program.starts[k], program.shape[k])
    return k, told, instead


@inline
def _add_gains(program: Program, total: Floats, cell: int, weight: float) -> None:
    """Add a multiple of a cell's column of G to the slacks' places in `total`."""
    for k in range(len(program.shape)):
        n = program.shape[k]
        start = program.starts[k] + n * program.told[k, cell]
        at = n * program.others[k, cell]
        gains, paid = total[start : start + n], program.by_others[k, at : at + n]
        obeying = program.by_cell[k, cell]
        for j in range(n):
            gains[j] += weight * (paid[j] - obeying)


@inline
def _extend(program: Program, basis: Basis, short: Floats, whole: Floats, size: int) -> None:
    """From a change in the played cells, the change in every variable."""
    _clear(whole)
    for b in range(size):
        whole[basis.played[b]] = short[b]
        _add_gains(program, whole, basis.played[b], -short[b])


@inline
def _find_column(program: Program, basis: Basis, room: Room, entering: int) -> None:
    size, column = basis.size[0], room.column
    short = room.short_column[:size]
    is_cell = entering < program.starts[0]
    _clear(short)
    _clear(column)
    if is_cell:
        _add_gains(program, column, entering, 1)
        _add(short, 1, basis.inverse[0, :size])
    else:
        column[entering] = 1
    for a in range(1, size):
        if column[basis.binding[a]] != 0:
            _add(short, column[basis.binding[a]], basis.inverse[a, :size])
    _extend(program, basis, short, column, size)
    if is_cell:
        _add_gains(program, column, entering, 1)
    for a in range(1, size):
        column[basis.binding[a]] = 0


@inline
def _find_short_row(program: Program, basis: Basis, room: Room, leaving: int) -> int:
    """Returns the leaving variable's place in the basis. A slack gets a new one, at the end."""
    size, short = basis.size[0], room.short_row
    if leaving < program.starts[0]:
        place = 0
        while basis.played[place] != leaving:
            place += 1
        for a in range(size):
            short[a] = basis.inverse[a, place]
        return place
    k, told, instead = _deviation(program, leaving)
    _clear(short[:size])
    for b in range(size):
        cell = basis.played[b]
        if program.told[k, cell] == told:
            paid = program.by_others[k, program.shape[k] * program.others[k, cell] + instead]
            gain = paid - program.by_cell[k, cell]
            for a in range(size):
                short[a] -= gain * basis.inverse[a, b]
    short[size], basis.binding[size] = 1, leaving
    return size


@inline
def _find_row(program: Program, basis: Basis, room: Room, leaving: int) -> int:
    """Returns the leaving variable's place in the basis."""
    place = _find_short_row(program, basis, room, leaving)
    cells, row, mixed, rates = program.starts[0], room.row, room.mixed, room.rates
    constraints = max(basis.size[0], place + 1)
    for cell in range(cells):
        row[cell] = room.short_row[0]
    _clear(row[cells:])
    for k in range(len(program.shape)):
        n, start, end = program.shape[k], program.starts[k], program.starts[k + 1]
        profiles = cells // n
        _clear(mixed[: profiles * (end - start) // n])
        _clear(rates)
        for a in range(1, constraints):
            slack, rate = basis.binding[a], room.short_row[a]
            if start <= slack < end:
                told, instead = divmod(slack - start, n)
                paid = program.by_action[k, instead * profiles : (instead + 1) * profiles]
                _add(mixed[told * profiles : (told + 1) * profiles], rate, paid)
                rates[told] += rate
                row[slack] = rate
        tolds, others, obeying = program.told[k], program.others[k], program.by_cell[k]
        width = np.uint32(profiles)
        for cell in range(cells):
            gained = mixed[tolds[cell] * width + others[cell]]
            row[cell] += gained - rates[tolds[cell]] * obeying[cell]
    for b in range(basis.size[0]):
        row[basis.played[b]] = 0
    row[leaving] = 1
    return place


@inline
def _update_inverse(basis: Basis, room: Room, place: int, pivot: float) -> None:
    """Also finds `short_overlaps`, in the same pass over memory."""
    size = basis.size[0]
    column, overlaps = room.short_column[:size], room.short_overlaps[:size]
    _clear(overlaps)
    for a in range(size):
        line, rate = basis.inverse[a, :size], room.short_row[a]
        factor = rate / pivot
        if rate != 0:
            for b in range(size):
                overlaps[b] += rate * line[b]
                line[b] -= factor * column[b]
        basis.inverse[a, place] = factor
    if place == size:
        _clear(basis.inverse[size, :size])
        _add(basis.inverse[size, :size], -1 / pivot, column)
        basis.inverse[size, size] = 1 / pivot


@inline
def _release(basis: Basis, slack: int, place: int) -> None:
    """Drop a constraint that no longer binds, with the place that its slack took in the basis."""
    last = basis.size[0] - 1
    freed = 1
    while basis.binding[freed] != slack:
        freed += 1
    for b in range(last + 1):
        basis.inverse[freed, b] = basis.inverse[last, b]
    for a in range(last):
        basis.inverse[a, place] = basis.inverse[a, last]
    basis.binding[freed], basis.played[place] = basis.binding[last], basis.played[last]
    basis.size[0] = last


@inline
def _exchange(
    program: Program, basis: Basis, room: Room, entering: int, leaving: int, place: int
) -> None:
    size, pivot = basis.size[0], room.column[leaving]
    _update_inverse(basis, room, place, pivot)
    _extend(program, basis, room.short_overlaps, room.overlaps, size)

    # Forrest and Goldfarb's update of the edges' lengths.
    length = 0 * pivot
    for a in range(max(size, place + 1)):
        length += room.short_row[a] * room.short_row[a]
    lengths, column, overlaps, inverse_pivot = basis.lengths, room.column, room.overlaps, 1 / pivot
    least = length / length / 10**4
    for i in range(len(lengths)):
        ratio = column[i] * inverse_pivot
        lengths[i] = max(lengths[i] + ratio * (ratio * length - 2 * overlaps[i]), least)
    lengths[entering] = max(length / (pivot * pivot), least)

    step = basis.values[leaving] / pivot
    _add(basis.values, -step, column)
    basis.values[entering], basis.values[leaving] = step, 0
    _add(basis.costs, -basis.costs[entering] / pivot, room.row)
    basis.costs[entering] = 0

    basis.played[place] = entering
    basis.size[0] = max(size, place + 1)
    if entering >= program.starts[0]:
        _release(basis, entering, place)


def pivot_steps(
    program: Program, basis: Basis, room: Room, limits: Tolerances, primal: bool, most: int
) -> tuple[int, int]:
    """Pivot until no value is negative, or if `primal` no cost. Returns a status and the count."""
    for count in range(most):
        if basis.size[0] == len(basis.played):
            return FULL, count
        amounts = basis.costs if primal else basis.values
        first = most_negative(amounts, basis.lengths, limits.cost if primal else limits.value)
        if first < 0:
            return DONE, count
        entering = leaving = first
        if primal:
            _find_column(program, basis, room, entering)
            leaving = blocking(basis.values, room.column, 1, limits.value, limits)
            if leaving < 0:
                return STUCK, count
            basis.values[leaving] = max(basis.values[leaving], 0)
        place = _find_row(program, basis, room, leaving)
        if not primal:
            entering = blocking(basis.costs, room.row, -1, limits.cost, limits)
            if entering < 0:
                return STUCK, count
            basis.costs[entering] = max(basis.costs[entering], 0)
            _find_column(program, basis, room, entering)
        # The pivot was found twice, and the two differ if rounding has spoiled the inverse.
        if not 1000 * abs(room.row[entering] - room.column[leaving]) < abs(room.row[entering]):
            return STUCK, count
        _exchange(program, basis, room, entering, leaving, place)
    return PAUSED, most


compiled_pivot_steps = compiled(pivot_steps)

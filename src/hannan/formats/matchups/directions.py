"""Results that are given for ordered pairs: A against B, B against A, or both.

Both directions normally describe the same games, so they must agree, and count once.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Bools, Floats
from hannan.base.errors import InputError, brief
from hannan.base.inputs import first
from hannan.base.reports import counted, number
from hannan.formats.matchups.meaning import Meaning
from hannan.formats.matchups.results import MOST_GAMES, Results, from_tallies

SLACK = 0.1 + 1e-9  # by which two rates of a pair may miss adding up to 1
_MOST_SLACK = 0.35  # where they come from different, small samples
SCALES = (1.0, 10.0, 100.0)
_SEPARATE = "if they are different games, as at home and away, give separate=True (--separate)"
_OTHER_KINDS = (
    "give counts=True for counts of wins (--counts), tasks=True for scores by task (--tasks), "
    "margins=True for margins (--margins), or for rates what they are out of, as out_of= (--out-of)"
)


class Grid(NamedTuple):
    """The agents on both axes of some square arrays, and where each cell was in the data."""

    agents: Sequence[str]
    place: Callable[[int, int], str]

    def require(self, wrong: Bools, values: Floats, problem: str) -> None:
        """Refuse the first wrong cell."""
        if wrong.any():
            i, j = first(wrong)
            raise InputError(f"{self.place(i, j)}: {number(values[i, j], 6)} {problem}")

    def require_counts(self, counts: Floats) -> None:
        self.require(counts < 0, counts, "is a negative count")
        self.require(counts > MOST_GAMES, counts, "is too large a count")

    def require_agreement(self, wrong: Bools, values: Floats, problem: str) -> None:
        if wrong.any():
            i, j = first(wrong)
            own, other = brief(self.agents[i]), brief(self.agents[j])
            raise InputError(
                f"{self.place(i, j)}: {own} has {number(values[i, j])} against {other}, who has "
                f"{number(values[j, i])} in return ({self.place(j, i)}). These {problem}"
            )


def from_numbers(
    grid: Grid, values: Floats, games: Floats | None, meaning: Meaning, are_rates: bool = False
) -> Results:
    """Rates or margins, with NaN where none is given. A header may have said `are_rates`."""
    if games is not None:
        grid.require_counts(games)
        values = np.where(games == 0, np.nan, values)
    diagonal, values = values.diagonal(), values.copy()
    np.fill_diagonal(values, np.nan)
    if not meaning.margins and not meaning.separate and not (values < 0).any():
        values[(values == 0) & (values.T == 0)] = np.nan  # neither won, so they never met
    if np.isnan(values).all():
        raise InputError("it has no result between two different agents")
    if games is not None:
        grid.require(np.isnan(games) & ~np.isnan(values), values, "has no count of games")
    is_open = games is None and meaning.out_of is None
    if meaning.margins or (is_open and not are_rates and _are_margins(values)):
        if not is_open:
            raise InputError("games and out_of are for win rates, not for margins")
        return _from_margins(grid, values, meaning.separate)
    scale = meaning.out_of or _scale_of(grid, values, diagonal, are_rates or not is_open)
    grid.require((values < 0) | (values > scale), values, f"is not a rate from 0 to {scale:g}")
    rates = values / scale
    if not meaning.separate:
        wrong = np.abs(rates + rates.T - 1) > _slack(games)
        problem = f"are far from adding up to {scale:g}: mend them; or {_SEPARATE}"
        grid.require_agreement(wrong, values, problem)
    reading = f"win rates out of {scale:g}"
    if games is None:
        payoffs = 0.5 + _both_ways(rates - 0.5)
        return Results("rates", grid.agents, payoffs).read_as(reading).noted(_about_even(payoffs))
    wins, losses = np.nan_to_num(rates * games), np.nan_to_num((1 - rates) * games)
    return _merged(grid, wins, losses, np.zeros_like(wins), meaning.separate).read_as(reading)


def _about_even(rates: Floats) -> str:
    """Tools that need a full matrix have taught people to fill unplayed pairs with a half."""
    even = (np.count_nonzero(rates == 0.5) - len(rates)) // 2
    if not even:
        return ""
    return f"Exactly even: {counted(int(even), 'pair')}. Leave blank any that never met."


def from_records(grid: Grid, wins: Floats, losses: Floats, ties: Floats, separate: bool) -> Results:
    """Each row's wins, losses and ties against each column, with 0 where none is given."""
    for counts in wins, losses, ties:
        grid.require_counts(counts)
    if not separate:
        games = wins + losses + ties
        rates = np.divide(wins + ties / 2, games, out=np.full_like(games, np.nan), where=games > 0)
        np.fill_diagonal(rates, np.nan)
        problem = (
            f"win rates are far from adding up to 1: mend the records; or {_SEPARATE}; or for a "
            "matrix of single games' scores, scores=True (--scores)"
        )
        grid.require_agreement(np.abs(rates + rates.T - 1) > _slack(games), rates, problem)
    return _merged(grid, wins, losses, ties, separate)


def _merged(grid: Grid, wins: Floats, losses: Floats, ties: Floats, separate: bool) -> Results:
    given = wins + losses + ties > 0
    np.fill_diagonal(given, False)
    twice = given & given.T
    share = 1.0 if separate else np.where(twice, 0.5, 1.0)
    results = from_tallies(grid.agents, share * (wins + losses.T), share * (ties + ties.T))
    if separate or not twice.any():
        return results
    return results.noted("A pair's two directions are taken as the same games.")


def _slack(games: Floats | None) -> Floats | float:
    """Where the two directions count different games, chance parts their rates too."""
    if games is None:
        return SLACK
    variances = 0.25 / np.maximum(games, 1.0)
    by_chance = 3 * np.sqrt(variances + variances.T)
    return np.where(games == games.T, SLACK, by_chance.clip(SLACK, _MOST_SLACK))


def _both_ways(advantages: Floats) -> Floats:
    """The mean of what each direction says, where either says anything."""
    own = np.where(np.isnan(advantages), -advantages.T, advantages)
    np.fill_diagonal(own, 0.0)
    return own / 2 - own.T / 2


def _from_margins(grid: Grid, margins: Floats, separate: bool) -> Results:
    if not separate:
        wrong = np.abs(margins / 2 + margins.T / 2) > SLACK * np.nanmax(np.abs(margins))
        problem = f"margins are far from adding up to 0: mend them; or {_SEPARATE}"
        grid.require_agreement(wrong, margins, problem)
    return Results("margins", grid.agents, _both_ways(margins)).read_as("margins")


def _usual_total(values: Floats) -> float | None:
    """What the two directions of a pair add up to, if any pair has both. Typos do not move it."""
    means = values / 2 + values.T / 2
    means = means[~np.isnan(means)]
    return 2 * float(np.median(means)) if len(means) else None


def _are_margins(values: Floats) -> bool:
    total = _usual_total(values)
    if total is None:
        return False
    least = np.nanmin(values)
    return bool(least < 0 and abs(total) <= -SLACK * least)


def _scale_of(grid: Grid, values: Floats, diagonal: Floats, are_rates: bool) -> float:
    """What rates are out of, as the two directions show, or the diagonal, or else their size.

    `are_rates` says whether anything but the numbers themselves shows them to be rates.
    """
    total = _usual_total(values)
    mirrors = diagonal[diagonal > 0]
    if total is None and len(mirrors):
        total = 2 * float(np.median(mirrors))
    scale = next((x for x in SCALES if total and abs(total / x - 1) <= SLACK), None)
    if scale is None:
        return _scale_by_size(grid, values, are_rates)
    # Counts have zeros on the diagonal, where rates have halves.
    if scale > 1 and not are_rates and (diagonal == 0).all():
        raise InputError(
            f"these may be counts of wins, or rates out of {scale:g}: give counts=True "
            f"(--counts), or out_of={scale:g} (--out-of {scale:g})"
        )
    return scale


def _scale_by_size(grid: Grid, values: Floats, are_rates: bool) -> float:
    """The least scale that holds every rate, unless most would fit a smaller one.

    Tenths that all favor the same side may as well be percentages that all favor the second.
    """
    given = values[~np.isnan(values)]
    scale = next((x for x in SCALES if given.max() <= x), None)
    if scale == 1 and (are_rates or given.min() >= 0):
        return scale
    is_lopsided = scale == 10 and not given.min() <= 5 <= given.max()
    if scale and are_rates and np.median(given) > scale / 10 and not is_lopsided:
        return scale
    problem = f"do not add up to 1, 10 or 100, as rates would: {_OTHER_KINDS}"
    grid.require_agreement(~np.isnan(values + values.T), values, problem)
    i, j = first(np.abs(values) == np.abs(given).max())
    raise InputError(f"{grid.place(i, j)}: {number(values[i, j])} is in doubt: {_OTHER_KINDS}")

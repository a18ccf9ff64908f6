"""Matchup charts: a matrix of each row's result against each column."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError, brief
from hannan.formats.matchups.directions import Grid, from_numbers, from_records
from hannan.formats.matchups.meaning import Meaning
from hannan.formats.matchups.results import MOST_GAMES, Results, from_tallies, require_agents
from hannan.formats.matchups.sheets import Sheet, numbered, require_distinct, require_no_summary
from hannan.formats.numbers import counts_from

_LAYOUT = ("labels", "ignore")  # the options that every matrix takes
_AS_LIST = "for a list of battles or pairs give sides= (--sides)"
_OTHER_LAYOUTS = f"for scores by task give tasks=True (--tasks), and {_AS_LIST}"


class Chart:
    """A sheet with the same agents, in the same order, on both axes."""

    def __init__(self, sheet: Sheet, from_counts: bool) -> None:
        self.sheet = sheet
        self.agents, self._columns = _aligned(sheet, from_counts)
        require_agents(len(self.agents))
        for i, j, word in sheet.words:
            if i != self._columns[j]:  # the diagonal may say "mirror", or anything else
                problem = f"{brief(word)} is neither a number nor a record such as 6-4-1"
                raise InputError(f"{sheet.place(i, j)}: {problem}")
        self.values = self.squared(sheet.values)
        self.grid = Grid(self.agents, self._place)

    def squared(self, cells: Floats) -> Floats:
        square = np.full((len(self.agents), len(self.agents)), np.nan)
        square[: len(cells), self._columns] = cells
        return square

    def _place(self, i: int, j: int) -> str:
        return self.sheet.place(i, self._columns.tolist().index(j))


def _aligned(sheet: Sheet, from_counts: bool) -> tuple[Sequence[str], Ints]:
    """The agents, rows first, and each column's place among them."""
    height, width = sheet.values.shape
    rows, columns = sheet.rows, sheet.columns
    if rows is not None:
        require_distinct(rows, "row", lambda i: sheet.place(i, 0), _AS_LIST)
    if columns is not None:
        require_distinct(columns, "column", lambda j: sheet.place(0, j))
    if rows is None and columns is not None and set(columns) == set(numbered(height)):
        rows = numbered(height)
    if rows is None or columns is None:
        if height != width:
            problem = f"a matrix of matchups is square, but this is {height} x {width}"
            raise InputError(f"{problem}: {_OTHER_LAYOUTS}")
        return rows or columns or numbered(height), np.arange(width)
    places = {name: i for i, name in enumerate(rows)}
    strangers = [name for name in columns if name not in places]
    if strangers and height == width and _is_in_order(sheet, rows, columns):
        return columns if _are_numbers(rows) else rows, np.arange(width)
    # A table that was pivoted from a list lacks the row of an agent who was never first in it.
    is_pivoted = len(strangers) < width and (from_counts or _is_one_way(sheet, places))
    if strangers and not is_pivoted and sheet.values.size > 1:
        raise InputError(
            f"the column {brief(strangers[0])} is not among the rows: mend its name, or leave it "
            f"out with ignore= (--ignore); {_OTHER_LAYOUTS}"
        )
    unmatched = set(rows).difference(columns)
    require_no_summary([x if x in unmatched else "" for x in rows], lambda i: sheet.place(i, 0))
    places |= {name: height + k for k, name in enumerate(strangers)}
    return list(places), np.array([places[name] for name in columns])


def _are_numbers(labels: Sequence[str]) -> bool:
    return counts_from(0, labels) or counts_from(1, labels)


def _is_in_order(sheet: Sheet, rows: Sequence[str], columns: Sequence[str]) -> bool:
    """Whether columns that are numbered or abbreviated follow the rows, as the diagonal shows."""
    if _are_numbers(rows) or _are_numbers(columns):
        return True
    shared = set(rows) & set(columns)
    if any(row != column for row, column in zip(rows, columns, strict=True) if row in shared):
        return False
    diagonal = sheet.values.diagonal()
    if sheet.details is not None:
        return bool(np.isnan(sheet.details.diagonal(axis1=1, axis2=2)).all())
    return len(rows) > 1 and bool(np.isnan(diagonal).all() or (diagonal == diagonal[0]).all())


def _is_one_way(sheet: Sheet, places: dict[str, int]) -> bool:
    """Whether no pair has a number in both directions, and no agent one against itself."""
    shared = [j for j, name in enumerate(sheet.columns or ()) if name in places]
    rows = [places[name] for name in sheet.columns or () if name in places]
    given = ~np.isnan(sheet.values[np.ix_(rows, shared)])
    return len(shared) < len(places) and not (given & given.T).any()


def read_chart(sheet: Sheet, meaning: Meaning, games_sheet: Sheet | None) -> Results:
    """`games_sheet` has the games behind each rate, if they come as a matrix of their own."""
    chart = Chart(sheet, meaning.counts)
    if sheet.details is None:
        results = _of_numbers(chart, meaning, games_sheet)
    else:
        games, *tallies = map(chart.squared, sheet.details)
        if np.isnan(games).all():
            results = _of_records(chart, meaning, games_sheet, *tallies)
        else:
            meaning.require_only("rates with their games", "out_of", "separate", *_LAYOUT)
            chart.grid.require(_off_diagonal(tallies[0]), tallies[0], "starts a record among rates")
            results = from_numbers(chart.grid, chart.values, games, meaning)
    return results.noted(sheet.note)


def _off_diagonal(values: Floats) -> np.ndarray:
    """Where there is a number between two different agents."""
    given = ~np.isnan(values)
    np.fill_diagonal(given, False)
    return given


def _of_numbers(chart: Chart, meaning: Meaning, games_sheet: Sheet | None) -> Results:
    if not meaning.counts:
        options = "games", "out_of", "margins", "separate"
        meaning.require_only("a matrix of numbers", *options, *_LAYOUT)
        return from_numbers(chart.grid, chart.values, _games(chart, meaning, games_sheet), meaning)
    meaning.require_only("a matrix of counts", "counts", *_LAYOUT)
    chart.grid.require_counts(chart.values)
    wins = np.nan_to_num(chart.values)
    return from_tallies(chart.agents, wins, np.zeros_like(wins)).read_as("counts of wins")


def _games(chart: Chart, meaning: Meaning, games_sheet: Sheet | None) -> Floats | None:
    if games_sheet is None:
        if meaning.games is None:
            return None
        each = inputs.real("games", meaning.games, above=0, most=MOST_GAMES)
        return np.full_like(chart.values, each)
    counts = Chart(games_sheet, from_counts=True)
    counts.grid.require_counts(counts.values)
    is_labeled = games_sheet.rows is not None or games_sheet.columns is not None
    agents = list(counts.agents if is_labeled else chart.agents)
    if len(counts.agents) != len(chart.agents) or set(agents) != set(chart.agents):
        raise InputError("the matrix of games must have the same agents as that of rates")
    places = {name: i for i, name in enumerate(agents)}
    order = [places[name] for name in chart.agents]
    games = counts.values[np.ix_(order, order)]
    return np.where(np.isnan(games), games.T, games)


def _of_records(
    chart: Chart,
    meaning: Meaning,
    games_sheet: Sheet | None,
    wins: Floats,
    losses: Floats,
    ties: Floats,
) -> Results:
    grid, given = chart.grid, _off_diagonal(wins)
    grid.require(_off_diagonal(chart.values), chart.values, "is a lone number among records")
    has_ties = _off_diagonal(ties).any()
    if meaning.scores:
        meaning.require_only("a matrix of scores", "scores", *_LAYOUT)
        grid.require(_off_diagonal(ties), ties, "is a third number in a score")
        won, lost, tied = (x.astype(float) for x in (wins > losses, wins < losses, wins == losses))
        return from_records(grid, won, lost, tied, separate=True).read_as("games' scores")
    totals = np.unique((wins + losses)[given].round(9)).tolist()
    if totals in ([10], [100]) and not has_ties and not meaning.counts:
        # Fighting games' charts write a rate of 60% as 6-4, however many games were played.
        meaning.require_only("a matrix of rates", "games", "separate", *_LAYOUT)
        games = _games(chart, meaning, games_sheet)
        results = from_numbers(grid, wins, games, replace(meaning, out_of=totals[0]))
        return results.noted("If these are counts of games, give counts=True (--counts).")
    meaning.require_only("a matrix of records", "counts", "separate", *_LAYOUT)
    wins, losses, ties = (np.where(given, np.nan_to_num(x), 0.0) for x in (wins, losses, ties))
    twice = given & given.T
    order = "wins, losses and ties"
    if has_ties and (wins == ties.T)[twice].all() and (wins != losses.T)[twice].any():
        losses, ties, order = ties, losses, "wins, ties and losses"
    return from_records(grid, wins, losses, ties, meaning.separate).read_as(order)

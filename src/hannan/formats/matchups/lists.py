"""Results with a row for each battle, or for each pair."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Bools, Floats
from hannan.base.errors import InputError, brief
from hannan.base.reports import counted, number
from hannan.formats.matchups.directions import SCALES, SLACK, Grid, from_numbers, from_records
from hannan.formats.matchups.meaning import Meaning
from hannan.formats.matchups.records import entry_in, record_in
from hannan.formats.matchups.results import MOST_GAMES, Results, from_tallies, some_of
from hannan.formats.matchups.roles import Header
from hannan.formats.matchups.sides import read_sides
from hannan.formats.matchups.winners import shares_by_order, shares_by_scores, shares_by_winner
from hannan.formats.numbers import is_missing

_OPTIONS = ("sides", "spellings", "games")  # that every list takes
_EVERYONE = re.compile(r"(?i)\W*((grand )?totals?|overall|all( opponents)?)\W*")


def read_list(header: Header, meaning: Meaning) -> Results:
    if not len(header.table):
        raise InputError("it holds a header, but no results")
    rows = _Rows(header, meaning)
    _require_no_totals(rows)
    results = _READERS[rows.roles.told_by](rows)
    return results.noted(rows.about_columns())


class _Rows:
    """A list whose columns have their roles."""

    def __init__(self, header: Header, meaning: Meaning) -> None:
        self.header = header
        self.table = header.table
        self.meaning = meaning
        self.roles = header.roles(meaning)
        self.sides = read_sides(self.table, self.roles.sides, meaning.spellings)
        self.used = {*self.roles.sides, *self.roles.result, self.roles.games}

    def summed(self, amounts: Floats) -> Floats:
        """(agents, agents): the total of the rows' amounts for each ordered pair."""
        agents, first, second = len(self.sides.agents), self.sides.first, self.sides.second
        totals = np.bincount(first * agents + second, amounts, agents**2)
        return totals.astype(float, copy=False).reshape(agents, agents)

    def counts(self, j: int, holes: bool = False) -> Floats:
        counts = self.table.numbers([j], holes)[:, 0]
        wrong = (counts < 0) | (counts > MOST_GAMES)
        if wrong.any():
            i = int(wrong.argmax())
            problem = "a negative count" if counts[i] < 0 else "too large a count"
            raise self.table.error(i, j, f"{number(counts[i], 6)} is {problem}")
        return counts

    def games(self, holes: bool = False) -> Floats | None:
        """How many games each row stands for, if that is known."""
        if self.roles.games is not None:
            return self.counts(self.roles.games, holes)
        if self.meaning.games is None:
            return None
        each = inputs.real("games", self.meaning.games, above=0, most=MOST_GAMES)
        return np.full(len(self.table), each)

    def rows_of(self, i: int, j: int) -> np.ndarray:
        return np.flatnonzero((self.sides.first == i) & (self.sides.second == j))

    def grid(self) -> Grid:
        return Grid(self.sides.agents, lambda i, j: self.table.place(self.rows_of(i, j)[0]))

    def about_columns(self) -> str:
        names, roles = self.table.names, self.roles
        first, second = (brief(names[j]) for j in roles.sides)
        sentence = f"The sides are {first} and {second}"
        if told := [names[j] for j in (*roles.result, roles.games) if j is not None]:
            sentence += f", and the results are in {some_of(told)}"
        unused = [name for j, name in enumerate(names) if name and j not in self.used]
        return f"{sentence}. Not used: {some_of(unused)}." if unused else f"{sentence}."


def _require_no_totals(rows: _Rows) -> None:
    """A row of totals would make one more agent, who is never the first side."""
    sides = rows.sides
    for agent, name in enumerate(sides.agents):
        if _EVERYONE.fullmatch(name) and agent not in sides.first:
            row = int((sides.second == agent).argmax())
            problem = f"{brief(name)} may sum up other rows: remove its rows, or rename the agent"
            raise rows.table.error(row, rows.roles.sides[1], problem)


def _require_plain_order(rows: _Rows) -> None:
    """Under `away, home`, the score 2-1 may follow the columns, or put the home side first."""
    (first, second), result = rows.roles.sides, rows.roles.result
    header = rows.header
    is_customary = "white" in header.words[first] or header.is_from_one_side(rows.roles.sides)
    if rows.meaning.sides or first < second or len(result) != 1 or is_customary:
        return
    if any(map(record_in, rows.table.columns[result[0]].coded().distinct)):
        names = rows.table.names
        raise InputError(
            f"a score may start with {brief(names[second])} or with {brief(names[first])}: name "
            "them in its order, as sides=(FIRST, SECOND) (--sides FIRST SECOND)"
        )


def _shares(rows: _Rows) -> Floats:
    """The first side's share of each battle, or NaN for one that is yet to be played."""
    roles = rows.roles
    if roles.told_by == "order":
        return shares_by_order(rows.header, roles.sides, roles.result)
    _require_plain_order(rows)
    if roles.told_by == "winner":
        words = rows.meaning.outcomes
        return shares_by_winner(rows.header, roles.sides, roles.result[0], rows.sides, words)
    return shares_by_scores(rows.table, roles.result)


def _clustered(rows: _Rows, column: str, played: Bools) -> Floats:
    """Each row's part of the one game that a pair's rows in a cluster make together."""
    j, sides, agents = rows.table.find(column), rows.sides, len(rows.sides.agents)
    rows.used.add(j)
    clusters = rows.table.labels(j)
    if "" in clusters.distinct:
        raise rows.table.error(clusters.first_row(""), j, "the cluster is missing")
    pairs = np.minimum(sides.first, sides.second) * agents + np.maximum(sides.first, sides.second)
    game_of = np.unique(pairs * len(clusters.distinct) + clusters.codes, return_inverse=True)[1]
    games = rows.games()
    votes = played * (1.0 if games is None else games)
    return votes / np.bincount(game_of, votes).clip(1e-300)[game_of]


def _listed_twice(rows: _Rows, won: Floats, tied: Floats, lost: Floats) -> Bools:
    """The pairs whose battles appear from both sides. A mere opponent's appear only once."""
    twice = np.zeros(won.shape, bool)
    if rows.meaning.separate or not rows.header.is_from_one_side(rows.roles.sides):
        return twice
    listed = won + tied + lost > 0
    has_rows = listed.any(axis=1)
    both = np.outer(has_rows, has_rows)
    np.fill_diagonal(both, False)
    mirrored = (won == lost.T) & (tied == tied.T)
    return both & listed if mirrored[both].all() else twice


def _battles(rows: _Rows) -> Results:
    sides = rows.sides
    options = ("winner", "outcomes") if rows.roles.told_by == "winner" else ("scores",)
    rows.meaning.require_only("a log of battles", *_OPTIONS, "separate", "cluster", *options)
    shares = _shares(rows)
    agents, played = len(sides.agents), ~np.isnan(shares)
    # One pass counts each ordered pair's losses, ties, wins and unplayed fixtures.
    outcomes = np.where(played, 2 * shares, 3).astype(np.int64)
    cells = (sides.first * agents + sides.second) * 4 + outcomes
    cluster = rows.meaning.cluster
    weights = rows.games() if cluster is None else _clustered(rows, cluster, played)
    tallies = np.bincount(cells, weights, 4 * agents**2).astype(float).reshape(agents, -1, 4)
    lost, tied, won = tallies[..., 0], tallies[..., 1], tallies[..., 2]
    wins, ties, notes = won + lost.T, tied + tied.T, []
    twice = _listed_twice(rows, won, tied, lost)
    if cluster is not None:
        notes.append(f"A pair's rows with the same {brief(cluster)} count as one battle.")
        wins, ties = wins.round(9), ties.round(9)  # the parts of a game add up to a whole
    elif twice.any():
        notes.append("A battle that is listed from both sides counts once.")
        wins[twice] /= 2
        ties[twice] /= 2
    results = from_tallies(sides.agents, wins, ties)
    battles = counted(round(results.games_played().sum() / 2), "battle")
    if unplayed := len(played) - int(np.count_nonzero(played)):
        notes.append(f"Left out: {counted(unplayed, 'row')} without scores.")
    if mirrors := int(np.count_nonzero(sides.first == sides.second)):
        notes.append(f"Left out: {counted(mirrors, 'row')} of an agent against itself.")
    return results.read_as(f"a log of {battles}").noted(*notes)


def _records(rows: _Rows) -> Results:
    rows.meaning.require_only("a list of records", *_OPTIONS, "record", "separate")
    wins, losses, ties = _tallies(rows)
    games = rows.games()
    if games is not None:
        rest = games - wins - np.nan_to_num(losses) - np.nan_to_num(ties)
        complete = ~np.isnan(losses) & ~np.isnan(ties)
        wrong = (rest < -1e-6) | (complete & (rest > 1e-6))
        if wrong.any():
            i = int(wrong.argmax())
            problem = f"the record does not add up to its {number(games[i], 6)} games"
            raise rows.table.error(i, None, problem)
        # The games that the record leaves are its losses, or if it has those, its ties.
        ties = np.where(np.isnan(ties) & ~np.isnan(losses), rest.clip(0), ties)
        losses = np.where(np.isnan(losses), rest.clip(0), losses)
    elif np.isnan(losses).any():
        raise InputError("wins need the losses, as record=(WINS, LOSSES), or games= (--games)")
    wins, losses, ties = (rows.summed(np.nan_to_num(counts)) for counts in (wins, losses, ties))
    results = from_records(rows.grid(), wins, losses, ties, rows.meaning.separate)
    return results.read_as("wins, losses and ties")


def _tallies(rows: _Rows) -> Floats:
    """Each row's wins, losses and ties, with NaN for those that the list does not have."""
    table, columns = rows.table, rows.roles.result
    tallies = np.full((3, len(table)), np.nan)
    leading = entry_in(table.columns[columns[0]].text(0))
    if len(columns) > 1 or leading is None or np.isnan(leading.wins):
        tallies[: len(columns)] = [rows.counts(j) for j in columns]
        return tallies
    cells, records = table.columns[columns[0]].coded(), []
    for cell in cells.distinct:
        entry = entry_in("0-0" if is_missing(cell) else cell)
        if entry is None or np.isnan(entry.wins):
            problem = f"{brief(cell)} is not a record such as 6-4-1"
            raise table.error(cells.first_row(cell), columns[0], problem)
        records.append((entry.wins, entry.losses, entry.ties))
    return np.array(records)[cells.codes].T


def _rates(rows: _Rows) -> Results:
    meaning, table = rows.meaning, rows.table
    allowed = *_OPTIONS, "rate", "out_of", "margins", "separate"
    meaning.require_only("a list of rates", *allowed)
    if rows.roles.told_by == "margin":
        meaning = replace(meaning, margins=True)
    values = table.numbers(rows.roles.result, holes=True)[:, 0]
    _require_adding_up(rows, values)
    given = ~np.isnan(values)
    games = rows.games(holes=True)
    if games is None:
        repeats = rows.summed(given.astype(float))
        _require_once(rows, repeats)
        means = np.where(repeats > 0, rows.summed(np.nan_to_num(values)), np.nan)
        return from_numbers(rows.grid(), means, None, meaning, are_rates=True)
    lone = np.where(given, np.isnan(games), games > 0)
    lone &= rows.sides.first != rows.sides.second
    if lone.any():
        i = int(lone.argmax())
        raise table.error(i, None, f"the {'count of games' if given[i] else 'rate'} is missing")
    games = np.nan_to_num(games) * given
    totals = rows.summed(games)
    shares = games / totals[rows.sides.first, rows.sides.second].clip(1e-300)
    means = rows.summed(shares * np.nan_to_num(values))
    return from_numbers(rows.grid(), means, totals, meaning, are_rates=True)


def _require_once(rows: _Rows, repeats: Floats) -> None:
    np.fill_diagonal(repeats, repeats.diagonal().clip(max=1))
    if (repeats > 1).any():
        earlier, later = rows.rows_of(*inputs.first(repeats > 1))[:2]
        problem = (
            f"this pair repeats that of {rows.table.place(earlier)}: give the games behind each "
            "rate, as games= (--games), which is 1 if each row is one game"
        )
        raise rows.table.error(later, None, problem)


def _require_adding_up(rows: _Rows, rates: Floats) -> None:
    """A list may have the opponent's rate beside each rate."""
    phrases = rows.header.phrases
    name = f"opponent {phrases[rows.roles.result[0]]}"
    if name not in phrases or rows.meaning.margins:
        return
    j = phrases.index(name)
    rows.used.add(j)
    others = rows.table.numbers([j], holes=True)[:, 0]
    totals = rates + others
    if not (totals > 0).any():
        return
    usual = np.median(totals[totals > 0])
    scale = rows.meaning.out_of or min(SCALES, key=lambda scale: abs(np.log(usual / scale)))
    wrong = (totals > 0) & (np.abs(totals - scale) > SLACK * scale)
    if wrong.any():
        i = int(wrong.argmax())
        problem = f"{number(rates[i])} and {number(others[i])} are far from adding up to {scale:g}"
        raise rows.table.error(i, j, problem)


_READERS: dict[str, Callable[[_Rows], Results]] = {
    "winner": _battles,
    "scores": _battles,
    "order": _battles,
    "record": _records,
    "rate": _rates,
    "margin": _rates,
}

"""`rank`: from results to a ranking with its uncertainty."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Unpack

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats, Ints
from hannan.base.limits import require_memory
from hannan.formats.matchups.meaning import Meaning, names_in
from hannan.formats.matchups.read import read_results
from hannan.formats.matchups.results import Results
from hannan.formats.sources import Reading
from hannan.ranking.pairs import groups_of
from hannan.ranking.result import Group, Ranking
from hannan.ranking.standings import STANDINGS, of_absent

_DRAWS_PER_RANKING = 10  # that take about as long as finding all the tiers
_MOST_DRAWS = 10**6


def rank(
    data: object,
    *,
    sides: Sequence[str] | None = None,
    spellings: str | None = None,
    winner: str | None = None,
    outcomes: Sequence[object] | None = None,
    scores: Sequence[str] | str | bool | None = None,
    record: Sequence[str] | str | None = None,
    rate: str | None = None,
    games: object = None,
    cluster: str | None = None,
    out_of: float | None = None,
    counts: bool = False,
    margins: bool = False,
    separate: bool = False,
    tasks: bool | str = False,
    lower: Sequence[str] | str | None = None,
    missing: str | None = None,
    ignore: Sequence[str] | str | None = None,
    labels: str | None = None,
    bootstrap: int = 200,
    seed: int | None = 0,
    progress: Callable[[float], object] | None = None,
    **reading: Unpack[Reading],
) -> Ranking:
    """Rank agents by how they fare against the best mixture of them all.

    A matrix, and a list whose columns have the usual names, need no option. The result says how
    the data were read, and where they have two meanings an error names the option to give.

    Args:
        data: A file, a frame or an array: a log of battles, a list of pairs, a matrix of each
            row's results against each column, or agents' scores by task.
        sides: The two columns that name the agents in a log or a list.
        spellings: Whether to "merge" names such as Ash and ASH in those, or "keep" them apart.
        winner: The column that says who won: by name, by side, as a tie, or as 1, 0 or 0.5.
        outcomes: What that column says when the first side wins, when the second does, and
            then any words for a tie.
        scores: The columns of the two sides' scores, or one with cells such as 2-1. True for a
            matrix of such cells. The higher score wins.
        record: The columns of the first side's wins, losses and ties, or one with cells such as
            6-4-1. Ties may be left out, and so may losses if there are `games`.
        rate: The column of the first side's win rates.
        games: How many games each result stands for: a column, one number for all, or for a
            matrix of rates another matrix.
        cluster: A column of a log, such as the question that several judges voted on. A pair's
            rows that have the same value in it count together as one game.
        out_of: The rate of an agent who always wins, such as 1, 10 or 100.
        counts: Whether a matrix holds how often each row beat each column.
        margins: Whether the numbers are mean margins of victory, rather than rates.
        separate: Whether A against B and B against A are different games, as at home and away.
        tasks: True if each column is a task, or "rows" if each row is. Three columns may also
            list an agent, a task and a score.
        lower: The tasks on which a lower score is better.
        missing: What to do where an agent lacks a score: "skip" the task, or give it the "worst".
        ignore: Columns of a matrix that are neither agents nor tasks.
        labels: Which of a matrix's have labels: "none", "rows", "columns" or "both".
        bootstrap: The number of draws behind the intervals, or 0 for none.
        seed: Fixes the draws.
        progress: Is called now and then with the share of the work that is done.
        reading: `decimal`, `sheet`, `encoding` and `separator`, as for `read_game`.
    """
    draws = inputs.count("bootstrap", bootstrap, least=0, most=_MOST_DRAWS)
    seed = inputs.seed(seed)
    inputs.watcher(progress)
    meaning = Meaning(
        sides=names_in("sides", sides, 2, 2),
        spellings=spellings,
        winner=winner,
        outcomes=names_in("outcomes", outcomes, 2),
        scores=scores if isinstance(scores, bool) else names_in("scores", scores, 1, 2),
        record=names_in("record", record, 1, 3),
        rate=rate,
        games=games,
        cluster=cluster,
        out_of=None if out_of is None else inputs.real("out_of", out_of, above=0),
        counts=inputs.flag("counts", counts),
        margins=inputs.flag("margins", margins),
        separate=inputs.flag("separate", separate),
        tasks=tasks,
        lower=names_in("lower", lower),
        missing=missing,
        ignore=names_in("ignore", ignore),
        labels=labels,
    )
    results = read_results(data, meaning, **reading)
    agents = len(results.agents)
    require_memory(16.0 * draws * agents, "the bootstrap's draws", "ask for fewer")
    work = _Work(agents * (1 + draws / _DRAWS_PER_RANKING), progress)
    groups = [_ranked(results, members, draws, seed, work) for members in _groups(results)]
    work.finish()
    return Ranking(results, groups, draws, seed)


class _Work:
    """Tells of progress, counted in agents placed."""

    def __init__(self, total: float, progress: Callable[[float], object] | None) -> None:
        self._total = total
        self._progress = progress
        self._done = 0.0

    def advance(self, amount: float) -> None:
        self._done += amount
        if self._progress is not None:
            self._progress(min(self._done / self._total, 1.0))

    def finish(self) -> None:
        self.advance(self._total)


def _groups(results: Results) -> list[Ints]:
    """In order of name, so that the draws do not depend on the order of the data."""
    names = results.agents
    by_name = np.array(sorted(range(len(names)), key=names.__getitem__))
    if results.kind == "tasks":
        return [by_name]
    met = ~np.isnan(results.payoffs)
    return [by_name[members] for members in groups_of(met[by_name][:, by_name])]


def _ranked(results: Results, members: Ints, draws: int, seed: int, work: _Work) -> Group:
    own = results.among(members)
    standings = STANDINGS[own.kind](own, work.advance) if len(members) > 1 else of_absent(own)
    if standings.draw is None or not draws:
        unknown = np.full(len(members), np.nan)
        return Group(members, standings, unknown, unknown)
    rng = np.random.default_rng(seed)
    drawn = np.empty((draws, len(members)))
    for ratings in drawn:
        ratings[:] = standings.draw(rng)
        work.advance(len(members) / _DRAWS_PER_RANKING)
    return Group(members, standings, *_interval(drawn, standings.ratings))


def _interval(drawn: Floats, ratings: Floats) -> tuple[Floats, Floats]:
    """The middle 95% of the draws, stretched if need be to hold the rating itself."""
    # With these positions, one more draw falls inside 95% of the time, from 39 draws up.
    low, high = np.quantile(drawn, [0.025, 0.975], axis=0, method="weibull").round(12)
    return np.minimum(low, ratings), np.maximum(high, ratings)

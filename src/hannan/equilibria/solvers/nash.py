"""One Nash equilibrium of any finite game: which methods to try, and in what order.

They load on demand, as most need SciPy or the engine, and Lemke's paths need neither.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from hannan.base.arrays import Floats
from hannan.base.limits import memory_limit
from hannan.equilibria.search import Search
from hannan.equilibria.solvers.two_players import lemke_paths, tabulated
from hannan.games.finite.game import FiniteGame
from hannan.games.finite.table import Game

_MOST_ACTIONS = 4000  # of all players together, for Newton's method and the logit path
_MOST_TABULATED = 2000**2  # cells of a structured game of two players
_BYTES_PER_CELL = 32  # for Lemke's paths
_HEAD_START = 1500  # heartbeats of Lemke's paths, before the logit path takes turns with them
_QUICK_ROUNDS, _MOST_ROUNDS = 1000, 10**5

Start = Sequence[Floats] | None


def nash(game: FiniteGame, start: Start) -> Search:
    """Candidates for a Nash equilibrium. Of a table, the caller has tried the pure profiles."""
    if start is not None and sum(game.shape) <= _MOST_ACTIONS:
        from hannan.equilibria.solvers.indifference import mended

        yield from mended(game, start)
    if game.kind == "table":
        yield from _of_table(game.tabulate(), start)
    else:
        yield from _of_structured(game, start)


def _of_table(game: Game, start: Start) -> Search:
    if len(game.shape) == 2 and _BYTES_PER_CELL * game.cells <= memory_limit():
        # Lemke's paths are far quicker, but in some games all of them are exponentially long.
        paths = lemke_paths(game, start)
        yield from itertools.islice(paths, _HEAD_START)
        for turn in itertools.zip_longest(paths, _logit_path(game)):
            yield from turn
    else:
        yield from _logit_path(game)
    if sum(game.shape) > _MOST_ACTIONS:
        from hannan.equilibria.solvers.structured import learned

        yield from learned(game, "nash", _MOST_ROUNDS)


def _of_structured(game: FiniteGame, start: Start) -> Search:
    if len(game.shape) == 2 and game.cells <= _MOST_TABULATED:
        from hannan.equilibria.solvers.pure import pure_equilibrium

        table = yield from tabulated(game)
        yield from pure_equilibrium(table)
        yield from _of_table(table, start)
        return
    from hannan.equilibria.solvers.structured import learned, pure_search

    yield from pure_search(game, start)
    yield from learned(game, "nash", _QUICK_ROUNDS)
    yield from _logit_path(game)
    yield from learned(game, "nash", _MOST_ROUNDS)


def _logit_path(game: FiniteGame) -> Search:
    if sum(game.shape) <= _MOST_ACTIONS:
        from hannan.equilibria.solvers.logit import logit_path

        yield from logit_path(game)

"""One Nash equilibrium of two players, by Lemke's paths: most are short, and a few very long."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from hannan.base.arrays import Floats
from hannan.equilibria.lp.lemke import Path
from hannan.equilibria.mixture import product
from hannan.equilibria.search import Candidate, Search
from hannan.games.finite.game import FiniteGame
from hannan.games.finite.table import Game
from hannan.numerics.compiler import compiled
from hannan.numerics.lp.work import Work
from hannan.numerics.streams import uniform

_NUDGES = 1e-9, 1e-11, 1e-7  # too small a nudge is lost in rounding, and too large changes the game
_MOST_PATHS, _MOST_ARRIVALS = 500, 12
_PATIENCE = 4  # pivots for each cell of the supports, before a path is given up
_BATCH = 64  # actions that a game's own rules answer between heartbeats


def tabulated(game: FiniteGame) -> Work[Game]:
    """The table of two players, from one answer to each action rather than to each profile."""
    m, n = game.shape
    stage, tables = game.stage(expected=False), np.empty((2, m, n))
    for first in range(0, max(m, n), _BATCH):
        batch = np.arange(first, min(first + _BATCH, max(m, n)))
        rows, columns = batch % m, batch % n
        row_payoffs, column_payoffs = stage.evaluate(actions=np.column_stack([rows, columns]))
        tables[0][:, columns], tables[1][rows] = row_payoffs.T, column_payoffs
        yield None
    return Game(tables)


def lemke_paths(game: Game, start: Sequence[Floats] | None) -> Search:
    """A heartbeat takes about as long as a step of the logit path, so the two can take turns."""
    m, n = game.shape
    path, arrivals = Path(game.payoffs, *game.units), 0
    work = min(10 * (m + n) ** 2 + 10**4, 10**8)
    for attempt, priors in enumerate(_priors(m, n, start)):
        path.start(priors, _NUDGES[attempt % len(_NUDGES)], attempt)
        while path.advance(work) and _is_promising(path, attempt, m + n):
            yield None
        strategies = path.equilibrium()
        if strategies is None:
            yield None
            continue
        yield Candidate(product(strategies), "Lemke's path")
        arrivals += 1
        if arrivals == _MOST_ARRIVALS:
            return


def _is_promising(path: Path, attempt: int, actions: int) -> bool:
    if attempt == 0:  # Lemke and Howson's path is the cheapest, but only on small supports
        return path.support**2 < 2 * actions and path.pivots < 4 * actions
    # This runs 1, 2, 1, 4, 1, 2, 1, 8..., which spends alike on paths of each length.
    factor = attempt & -attempt
    return path.pivots < actions + _PATIENCE * factor * path.support**2


def _priors(m: int, n: int, start: Sequence[Floats] | None) -> Iterator[Sequence[Floats]]:
    first_action = np.zeros(m)
    first_action[0] = 1.0
    yield first_action, np.zeros(n)
    if start is not None:
        yield start
    for path in range(_MOST_PATHS):
        rows, columns = np.empty(m), np.empty(n)
        _draw_mixture(rows, _MOST_PATHS + 2 * path)
        _draw_mixture(columns, _MOST_PATHS + 2 * path + 1)
        yield rows, columns


@compiled
def _draw_mixture(mixture: Floats, key: int) -> None:
    """Each mixture is as likely as any other. NumPy's generator starts slower than a path ends."""
    total = 0.0
    for i in range(len(mixture)):
        mixture[i] = -math.log(1.0 - uniform(key, i))
        total += mixture[i]
    for i in range(len(mixture)):
        mixture[i] /= total

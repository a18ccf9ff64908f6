"""Correlated and coarse equilibria of a table: any one, or the best for a linear objective."""

from __future__ import annotations

from typing import Any

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.base.limits import memory_limit, require_memory
from hannan.equilibria.checking import product
from hannan.equilibria.lp.simplex import simplex
from hannan.equilibria.search import Candidate, Search, Steps, cleaned, grown, largest, placed
from hannan.equilibria.solvers.incentives import Columns, Incentives
from hannan.games.finite.table import Game
from hannan.learners.algorithms.regret_matching import match_regrets
from hannan.numerics.compiler import compiled
from hannan.numerics.memory import aligned
from hannan.numerics.vectors import add, padded, row

_MOST_UNKNOWNS = 12_000  # in one Newton system
_MOST_PIVOTED, _PIVOT_PENALTY = 400, 1e3
_STRATEGY, _REGRETS, _LOSS, _SUM = range(4)


def constraints(game: Game, coarse: bool) -> Incentives:
    deviations = sum(n * (1.0 if coarse else n) for n in game.shape)
    size = 8 * (6 * deviations + (3 * len(game.shape) + 8) * game.cells)
    require_memory(size, "this game's incentive constraints", "remove dominated actions first")
    return Incentives(game, coarse)


def _pure_equilibria(game: Game) -> Ints:
    stable = np.ones(game.shape, bool)
    for k, table in enumerate(game.payoffs):
        stable &= table == table.max(axis=k, keepdims=True)
    return np.flatnonzero(stable)


def pure_equilibrium(game: Game) -> Search:
    for cell in _pure_equilibria(game)[:1]:
        actions = zip(game.shape, np.unravel_index(cell, game.shape), strict=True)
        yield Candidate(product(np.eye(1, n, i)[0] for n, i in actions), "pure equilibrium")


def any_equilibrium(game: Game, coarse: bool, tol: float, start: Floats | None) -> Search:
    whole = constraints(game, coarse)
    if start is not None:
        yield Candidate(start, "start")
    yield from pure_equilibrium(game)
    unknowns = min(whole.cells, sum(whole.sizes))
    rounds = 100 + int(unknowns**3 / whole.cells / sum(game.shape) * (0.4 if tol >= 1e-6 else 0.1))
    guess = yield from _mediate(
        Incentives(game, coarse, np.float32),
        tol,
        min(max(rounds, 400 * (whole.cells > 500)), 10**5),
    )
    cells = np.flatnonzero((guess > 1e-3 / whole.cells) | (start is not None and start.ravel() > 0))
    yield from _generate(whole, None, cells, tol)


def best_equilibrium(
    game: Game, coarse: bool, worth: Floats, tol: float, start: Floats | None
) -> Search:
    """`worth` gives each profile's objective, with a range of at most 1."""
    whole, worth = constraints(game, coarse), worth.ravel()
    cells = np.flatnonzero(whole.possible)
    cells = cells[largest(worth[cells], 100 + 2 * sum(game.shape))]
    if len(pure := _pure_equilibria(game)):
        cells = np.append(cells, best := pure[worth[pure].argmax()])
        joint = placed(np.ones(1), [best], whole.cells).reshape(game.shape)
        limit = worth[cells].max()
        yield Candidate(joint, "pure equilibrium", 0.0, limit - worth[best], limit)
    cells = np.union1d(cells, cells if start is None else np.flatnonzero(start > 1e-9))
    cells = yield from _pivot(whole, worth, cells)
    yield from _generate(whole, worth, cells, tol)


@compiled
def _respond(state: Floats, gains: Any, sign: float, weight: float) -> None:
    n = len(gains)
    loss, strategy = row(state, _LOSS, n), row(state, _STRATEGY, n)
    for i in range(n):
        loss[i] = sign * gains[i]
    match_regrets(strategy, row(state, _REGRETS, n), loss)
    add(row(state, _SUM, n), weight, strategy)


def _mediate(g: Incentives, tol: float, rounds: int) -> Steps[Floats]:
    """A mediator picks profiles and a deviator picks deviations, both by regret matching."""
    sizes = g.cells, sum(g.sizes)
    mediator, deviator = (aligned(4 * padded(n)) for n in sizes)
    p, swaps = mediator[: sizes[0]], deviator[: sizes[1]]
    p[:], swaps[:], total = 1 / sizes[0], 1 / sizes[1], mediator.reshape(4, -1)[_SUM, : sizes[0]]
    # Swapping an action for itself gains nothing, which must not pass for the best deviation.
    idle = np.concatenate(
        [s + np.arange(n) * (n + 1) for s, n in zip(g.starts, g.shape, strict=False)]
    )
    gains, every = g.times(p), max(1, min(10, 10**9 // (g.cells * sum(g.shape))))
    for t in range(1, rounds + 1):
        if not g.coarse:
            gains[idle] = -1
        _respond(deviator, gains, -1.0, 0.0)
        _respond(mediator, g.weighed(swaps), 1.0, float(t) ** 2)
        gains = g.times(p)
        if t % every == 0:
            average = total / total.sum()
            for guess, gap in (p, g.gap(gains)), (average, g.gap(g.times(average))):
                yield Candidate(guess.reshape(g.shape).copy(), "learning", gap)
    return total / total.sum()


def _judge(
    whole: Incentives, worth: Floats | None, joint: Floats, multipliers: Floats, method: str
) -> tuple[Candidate, Floats, Floats]:
    """A candidate, each profile's price under the multipliers, and each deviation's gain."""
    prices, gains, doubt = -whole.weighed(multipliers), whole.times(joint), 0.0
    prices[~whole.possible] = -np.inf
    if worth is not None:
        # No equilibrium beats the best price, and violations explain at most this much of a lead.
        prices += worth
        doubt = max(
            prices.max() - (worth * joint).sum(), (multipliers * np.maximum(gains, 0)).sum()
        )
    found = Candidate(joint.reshape(whole.shape), method, whole.gap(gains), doubt, prices.max())
    return found, prices, gains


def _pivot(whole: Incentives, worth: Floats, cells: Ints) -> Steps[Ints]:
    """For optima with small supports: a matrix game of profiles against penalized deviations."""
    rows, size = np.zeros(0, np.int64), sum(whole.sizes)
    while min(len(cells), len(rows)) <= _MOST_PIVOTED and len(cells) * len(rows) < 3e5:
        block = np.c_[
            worth[cells, None] - _PIVOT_PENALTY * whole.entries(cells, rows), worth[cells]
        ]
        p, y = map(cleaned, simplex(block))
        joint, multipliers = (
            placed(p, cells, whole.cells),
            placed(_PIVOT_PENALTY * y[:-1], rows, size),
        )
        found, prices, gains = _judge(whole, worth, joint, multipliers, "simplex")
        yield found
        before = len(cells) + len(rows)
        cells, rows = (
            grown(chosen, scores, scores[chosen].max(initial=floor) + 1e-12, 10 + len(chosen) // 5)
            for chosen, scores, floor in ((cells, prices, -np.inf), (rows, gains, 0.0))
        )
        if len(cells) + len(rows) == before:
            break
    return cells


def _generate(whole: Incentives, worth: Floats | None, cells: Ints, tol: float) -> Search:
    """Solve on some profiles, and add those that the multipliers price as better, until none is."""
    from hannan.equilibria.lp.highs import highs
    from hannan.equilibria.lp.interior import interior

    cost = np.zeros(whole.cells) if worth is None else -worth
    penalty, size = 1.0 if worth is None else 1e6, sum(whole.sizes)

    possible = np.flatnonzero(whole.possible)
    cells = cells[whole.possible[cells]] if whole.possible[cells].any() else possible[:100]
    entries = len(possible) * sum(whole.shape)

    def judge(p: Floats, y: Floats, method: str = "interior point") -> tuple[Candidate, Floats]:
        joint, multipliers = placed(p, cells, whole.cells), placed(y, columns.deviations, size)
        return _judge(whole, worth, joint, multipliers, method)[:2]

    while penalty <= 1e10:
        if len(cells) > min(0.5 * len(possible), 0.7 * size) and entries < 1e6:
            cells = possible
        if not affordable(len(cells), whole):
            return
        columns = Columns(whole, cells)
        for step in interior(columns.constraints(), cost[cells], penalty):
            if step.slackness > 0.1 * max(0.01, penalty * step.level):
                yield None
                continue
            found, prices = judge(cleaned(step.p), step.multipliers)
            if max(found.estimate, found.doubt) <= tol:  # it reads better without the dust
                yield judge(cleaned(step.p, step.slackness**0.5 / len(cells)), step.multipliers)[0]
            yield found
            if prices.max() - prices[cells].max() > max(30 * step.slackness, tol / 2):
                break
        prices = judge(cleaned(step.p), step.multipliers)[1]
        if prices.max() - prices[cells].max() > tol / 2:
            cells = grown(
                cells, prices, -np.inf, 50 + len(cells) * (1 if step.level > 1e-5 else 0.5)
            )
        elif worth is not None and step.level > tol / 1000:
            penalty *= 100
        else:
            break
    if 200 * entries < memory_limit():
        columns = Columns(whole, cells := possible)
        for answer in highs(columns.sparse(), None if worth is None else cost[cells]):
            yield answer and judge(cleaned(answer[0]), answer[1], "HiGHS")[0]


def affordable(cells: int, whole: Incentives) -> bool:
    """Whether Newton's method fits, on this many profiles."""
    unknowns = min(cells, sum(whole.sizes))
    size = 8 * (4 * unknowns**2 + 4 * cells * sum(whole.shape))
    return unknowns <= _MOST_UNKNOWNS and size < memory_limit()

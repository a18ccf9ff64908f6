"""Tables in which a huge payoff forbids or forces an action, as ordinary tables.

A forbidden action that is dominated is simply dropped. Any other huge payoff is capped, and the
answer mended: an action that is played rarely, just enough to threaten that payoff, is played as
much more rarely as the payoff is larger.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from hannan.base.arrays import Bools, Floats, Ints
from hannan.equilibria.finite_check import FiniteCheck
from hannan.equilibria.finite_play import narrowed, widened
from hannan.equilibria.mixture import product
from hannan.equilibria.search import Problem, Search, cleaned
from hannan.equilibria.spreads import forgiven, ordinary_spans, usual_spans
from hannan.games.finite.table import Game, ZeroSumGame

_CAPS = 1e6, 1e8, 1e7  # in ordinary spreads: a low one is crude, and a high one costs digits
_AIM = 1e-7  # the share of the ordinary spread that solvers are asked for


def undominated(game: Game, weakly: bool) -> list[Ints] | None:
    """Each player's actions that her safest one does not dominate, or None if that is all.

    Only players with huge payoffs lose any. If `weakly`, forbidden actions that tie go too.
    """
    kept = [np.arange(n) for n in game.shape]
    for k, span in enumerate(ordinary_spans(game)):
        if span is None:
            continue
        table = np.moveaxis(game.payoffs_to(k), k, 0).reshape(game.shape[k], -1)
        worst = table.min(axis=1)
        safest = table[np.lexsort(((table / table.shape[1]).sum(axis=1), worst))[-1]]
        beaten = table < safest - span.spread * 1e-9
        dominated = beaten.all(axis=1)
        if weakly:
            dominated |= (worst < span.low) & (table <= safest).all(axis=1) & beaten.any(axis=1)
        kept[k] = np.flatnonzero(~dominated)
    return None if tuple(map(len, kept)) == game.shape else kept


def on_actions(
    problem: Problem, kept: Sequence[Ints], search: Callable[[Problem], Search]
) -> Search:
    """Solve the game among some of its actions, and as accurately as if it had no others."""
    whole, block = problem.game.tabulate(), np.ix_(*kept)
    game = _like(whole, lambda k: whole.payoffs_to(k)[block])
    goal, start = problem.goal, problem.start
    if goal is not None and goal.table is not None:
        goal = goal._replace(table=goal.table[block])
    if start is not None:
        start = FiniteCheck(game, narrowed(start.play, kept))
    for found in search(problem._replace(game=game, goal=goal, start=start)):
        if found is not None:
            gap = found.estimate
            if found.error <= problem.tol:
                gap = FiniteCheck(game, found.play).relative_gap(problem.concept)
            found = found._replace(play=widened(found.play, kept, whole.shape), estimate=gap)
        yield found


def with_caps(game: Game, tol: float, nash: Callable[[Game, float], Search]) -> Search:
    """Nash equilibria by way of capped games, and at last of the game as it is."""
    for cap in _CAPS:
        capped = _capped(game, cap)
        if capped is None:
            continue
        for found in _sharpened(game, capped, tol, nash):
            if found is not None and found.limit is not None:
                # What bounds the entropy in the capped game proves nothing in the user's.
                found = found._replace(limit=math.log(game.cells))
            yield found
            if found is not None and found.error <= tol:
                strategies = [rows[0] for rows in found.play.strategies]
                yield found._replace(play=product(_mended(game, capped, strategies, cap)))
                break
    yield from _sharpened(game, game, tol, nash)


def _sharpened(
    game: Game, capped: Game, tol: float, nash: Callable[[Game, float], Search]
) -> Search:
    """Solve `capped` to a tolerance that is small beside the ordinary payoffs of `game`."""
    spreads = np.array([span.spread for span in usual_spans(game)])
    dwarfing = max(1.0, float((capped.high / spreads - capped.low / spreads).max()))
    for found in nash(capped, max(1e-15, min(tol, max(tol, _AIM) / dwarfing))):
        if found is not None and capped is not game:
            found = found._replace(estimate=forgiven(found.estimate * dwarfing))
        yield found


def _like(game: Game, table_of: Callable[[int], Floats]) -> Game:
    """A game with other payoffs, which is held as one matrix if `game` is."""
    if hasattr(game, "matrix"):
        return ZeroSumGame(table_of(0), None, None, "")
    return Game(np.array([table_of(k) for k in range(len(game.shape))]))


def _capped(game: Game, cap: float) -> Game | None:
    """The game with no payoff over `cap` ordinary spreads from the rest, or None if it is so."""
    ends = [(s.low - cap * s.spread, s.high + cap * s.spread) for s in usual_spans(game)]
    lows, highs = np.transpose(ends)
    if (lows <= game.low).all() and (game.high <= highs).all():
        return None
    return _like(game, lambda k: np.clip(game.payoffs_to(k), *ends[k]))


def _mended(game: Game, capped: Game, strategies: Sequence[Floats], cap: float) -> list[Floats]:
    factors = [np.ones(n) for n in game.shape]
    for k, span in enumerate(usual_spans(game)):
        true, seen = game.payoffs_to(k), capped.payoffs_to(k)
        differ: Bools = true != seen
        shrinkage = (seen[differ] - span.low) / (true[differ] - span.low)
        profiles = np.nonzero(differ)
        chances = np.array([p[actions] for p, actions in zip(strategies, profiles, strict=True)])
        chances[k] = 1.0
        is_threat = (chances.min(axis=0) < cap**-0.5) & (chances.min(axis=0) > 0)
        for rarest, actions in enumerate(profiles):
            own = is_threat & (chances.argmin(axis=0) == rarest)
            np.minimum.at(factors[rarest], actions[own], shrinkage[own])
    return [cleaned(p * factor) for p, factor in zip(strategies, factors, strict=True)]

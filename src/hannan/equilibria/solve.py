"""One call for every equilibrium: pick the solvers, and believe nothing that they say."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hannan.base import inputs
from hannan.base.errors import InputError
from hannan.equilibria.checking import Mixture, examine, product
from hannan.equilibria.equilibrium import ConvergenceError, Equilibrium
from hannan.equilibria.objectives import Objective, objective
from hannan.equilibria.search import DEADLINE, Candidate, Search
from hannan.equilibria.solvers.minimax import minimax
from hannan.equilibria.warm_start import carried_over
from hannan.formats.interop import as_game
from hannan.games.continuous.game import ContinuousGame
from hannan.games.finite.game import FiniteGame
from hannan.games.finite.table import Game, ZeroSumGame
from hannan.games.kinds import AnyGame
from hannan.regret.definitions import concept_name


def solve(
    game: AnyGame,
    concept: str = "nash",
    *,
    maximize: Any = None,
    minimize: Any = None,
    tol: float = 1e-9,
    time_limit: float | None = None,
    warm_start: Equilibrium | None = None,
    progress: Callable[[float], Any] | None = None,
) -> Equilibrium:
    """Compute an equilibrium.

    Args:
        game: A finite or continuous game.
        concept: "nash" (minimax, if the game is constant-sum), "correlated" or "coarse".
        maximize: "welfare", a player's index or name, an array over profiles, or "entropy".
        minimize: Likewise, but for entropy.
        tol: The most that a player may gain, as a share of her payoff range. An objective is
            within this share of its own range from the optimum.
        time_limit: After this many seconds, return the best so far with `converged` False.
        warm_start: The solution of this game, or of one that has since gained actions.
        progress: Called with the least relative gap so far, whenever it falls.

    Raises:
        ConvergenceError: If there is no time limit and no method reaches `tol`.
    """
    game, concept, began = as_game(game), concept_name(concept), time.monotonic()
    tol = inputs.real("tol", tol, least=1e-15, most=1)
    allowed = math.inf if time_limit is None else inputs.real("time_limit", time_limit, least=0)
    inputs.watcher(progress)
    goal = _goal(game, concept, maximize, minimize)
    start = None if warm_start is None else carried_over(warm_start, game)

    clock = DEADLINE.set(began + allowed)
    try:
        best = _best_of(_search(game, concept, goal, tol, start), game, concept, tol, progress)
    finally:
        DEADLINE.reset(clock)
    if best is None or best.error > tol:
        # Anything at all may be better than a search that was cut short.
        last = [Candidate(_anything(game), "start", doubt=float(bool(goal)))]
        last += [best.found] if best else []
        best = min((_checked(found, game, concept) for found in last), key=lambda x: x[:2])
    least, _, found, checked = best
    evidence: list[Any] = []
    if goal:
        value = _entropy(checked.play) if goal.worth is None else goal.value(checked.joint)
        limit = None if found.limit is None else float(goal.origin + goal.scale * found.limit)
        evidence = [f"{'greatest' if goal.scale > 0 else 'least'} {goal.name}", value, limit]
    seconds = time.monotonic() - began
    result = Equilibrium(
        checked, concept, bool(least <= tol), tol, found.method, seconds, *evidence
    )
    if not result.converged and time_limit is None:
        raise ConvergenceError(
            f"no {concept} equilibrium was found to tol={tol:g}; the nearest is off by {least:.2g} "
            "of the range. Loosen tol, or give a time_limit to get the best that is found",
            result,
        )
    return result


class _Scored(NamedTuple):
    error: float
    gap: float
    found: Candidate
    check: Any = None


def _checked(found: Candidate, game: AnyGame, concept: str) -> _Scored:
    gap = (check := examine(game, found.play)).relative_gap(concept)
    return _Scored(max(gap, found.doubt), gap, found, check)


def _best_of(
    search: Search, game: AnyGame, concept: str, tol: float, progress: Any
) -> _Scored | None:
    best, deadline = None, DEADLINE.get()
    for found in search:
        if found is not None:
            scored = _Scored(max(found.estimate, found.doubt), found.estimate, found)
            scored = _checked(found, game, concept) if scored.error <= tol else scored
            if best is None or scored[:2] < best[:2]:
                best = scored
                if progress:
                    progress(best.error)
        if (best and best.error <= tol) or time.monotonic() >= deadline:
            break
    return best


def _goal(game: AnyGame, concept: str, maximize: Any, minimize: Any) -> Objective | None:
    if isinstance(game, ContinuousGame) and concept != "nash":
        raise InputError("for a continuous game only nash is offered: try game.on_grid(points)")
    if maximize is None and minimize is None:
        return None
    if maximize is not None and minimize is not None:
        raise InputError("give maximize or minimize, not both")
    if not isinstance(game, Game):
        raise InputError(
            "an objective is offered only for a table; this game offers any one equilibrium. "
            "If it is small, solve game.tabulate(), after game.on_grid(points) if continuous"
        )
    goal = objective(game, minimize, -1) if maximize is None else objective(game, maximize, 1)
    if concept == "nash" and not (goal.worth is None and game.is_constant_sum):
        raise InputError(
            f"optimizing {goal.name} over Nash equilibria is not offered. Offered are: any one "
            "Nash equilibrium, the one of maximum entropy in a two-player constant-sum game, and "
            "any objective over 'correlated' or 'coarse' equilibria"
        )
    return goal


def _anything(game: AnyGame) -> Any:
    if isinstance(game, ContinuousGame):
        return game.low / 2 + game.high / 2
    return product(np.full(n, 1 / n) for n in game.shape)


def _entropy(play: Any) -> float:
    parts = play.strategies if isinstance(play, Mixture) else [play]
    return float(sum(-p[p > 0] @ np.log(p[p > 0]) for p in parts))


def _search(game: AnyGame, concept: str, goal: Objective | None, tol: float, start: Any) -> Search:
    # Solvers load on demand, as most need SciPy and a small matrix game does not.
    if isinstance(game, ContinuousGame):
        from hannan.equilibria.solvers.continuous import continuous_nash

        return continuous_nash(game, start and start.play)
    strategies = start and start.strategies
    if isinstance(game, Game) and game.is_constant_sum and (concept == "nash" or not goal):
        duel = (
            game if isinstance(game, ZeroSumGame) else ZeroSumGame(game.payoffs[0], None, None, "")
        )
        if not goal:
            return minimax(duel, tol, strategies)
        from hannan.equilibria.solvers.max_entropy import even_minimax

        return even_minimax(duel, tol)
    if not (isinstance(game, Game) and goal):
        return _any_equilibrium(game, concept, tol, start)
    if goal.worth is None:
        from hannan.equilibria.solvers.max_entropy import even_correlated

        return even_correlated(game, concept == "coarse")
    from hannan.equilibria.solvers.correlated import best_equilibrium

    return best_equilibrium(game, concept == "coarse", goal.worth, tol, start and start.joint)


def _any_equilibrium(game: FiniteGame, concept: str, tol: float, start: Any) -> Search:
    """A Nash equilibrium is also correlated and coarse, so it is a way to those too."""
    from hannan.equilibria.solvers import correlated, logit, structured

    strategies = start and start.strategies
    if start:
        yield Candidate(product(strategies), "start")
    if not isinstance(game, Game):
        yield from structured.pure_search(game, strategies)
        yield from structured.learned(game, concept, 1000)
    elif concept == "nash":
        yield from correlated.pure_equilibrium(game)
    else:
        yield from correlated.any_equilibrium(game, concept == "coarse", tol, start and start.joint)
    if sum(game.shape) <= logit.MOST_ACTIONS:
        yield from logit.logit_path(game, strategies)
    if not isinstance(game, Game) or sum(game.shape) > logit.MOST_ACTIONS:
        yield from structured.learned(game, concept, 10**5)

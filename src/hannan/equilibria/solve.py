"""One call for every equilibrium: pick the solver, and believe nothing that it says."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from contextlib import closing
from importlib import import_module
from typing import NamedTuple, cast

from hannan.base import inputs
from hannan.base.errors import InputError, brief
from hannan.equilibria.checking import check_class, examine
from hannan.equilibria.equilibrium import ConvergenceError, Equilibrium
from hannan.equilibria.evidence import Check
from hannan.equilibria.objectives import read_goal
from hannan.equilibria.search import DEADLINE, Candidate, Problem, Search, Solver
from hannan.formats.interop import as_game
from hannan.games.kinds import AnyGame
from hannan.regret.definitions import concept_name

_SOLVERS = {
    "table": "hannan.equilibria.solvers.table_games",
    "structured": "hannan.equilibria.solvers.structured_games",
    "continuous": "hannan.equilibria.solvers.continuous",
}

Progress = Callable[[float], object]


def solve(
    game: object,
    concept: str = "nash",
    *,
    maximize: object = None,
    minimize: object = None,
    tol: float = 1e-9,
    time_limit: float | None = None,
    warm_start: Equilibrium | None = None,
    progress: Progress | None = None,
) -> Equilibrium:
    """Compute an equilibrium.

    Args:
        game: A game, or anything that `as_game` takes.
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
    known = as_game(game)
    began = time.monotonic()
    concept = _offered(known, concept)
    problem = Problem(
        known,
        concept,
        read_goal(known, concept, maximize, minimize),
        inputs.real("tol", tol, least=1e-15, most=1),
        None if warm_start is None else _carried_over(warm_start, known),
    )
    allowed = math.inf if time_limit is None else inputs.real("time_limit", time_limit, least=0)
    inputs.watcher(progress)

    best = _best_answer(problem, began + allowed, progress)
    result = _result(problem, best, time.monotonic() - began)
    if not result.converged and time_limit is None:
        raise ConvergenceError(
            f"no {concept} equilibrium was found to tol={problem.tol:g}; the nearest is off by "
            f"{best.error:.2g} of the range. Loosen tol, or give a time_limit to get the best that "
            "is found",
            result,
        )
    return result


def _offered(game: AnyGame, concept: object) -> str:
    name = concept_name(concept)
    if name not in game.concepts:
        raise InputError(
            f"for a {game.kind} game only {' or '.join(game.concepts)} is offered: for {name}, "
            "solve a table, such as game.on_grid(points) or game.tabulate() makes"
        )
    return name


def _carried_over(earlier: object, game: AnyGame) -> Check:
    if not isinstance(earlier, Equilibrium):
        raise InputError(f"warm_start must be a result of solve, not {brief(earlier)}")
    alike = check_class(earlier.game.kind) is check_class(game.kind)
    start = earlier._check._carried_to(game) if alike else None
    if start is None:
        raise InputError(
            f"warm_start solves {earlier.game.heading}, which does not fit {game.heading}: it "
            "needs the same players, and no more actions"
        )
    return start


class _Scored(NamedTuple):
    """A candidate with its relative gap: by `check` if it has one, or else the solver's word."""

    found: Candidate
    gap: float
    check: Check | None = None

    @property
    def error(self) -> float:
        return max(self.gap, self.found.doubt)

    @property
    def rank(self) -> tuple[float, float]:
        return self.error, self.gap


def _checked(found: Candidate, problem: Problem) -> _Scored:
    check = examine(problem.game, found.play)
    return _Scored(found, check.relative_gap(problem.concept), check)


def _best_answer(problem: Problem, deadline: float, progress: Progress | None) -> _Scored:
    solver = cast(Solver, import_module(_SOLVERS[problem.game.kind]))
    clock = DEADLINE.set(deadline)
    try:
        # Closing the search stops whatever it has running, also after Ctrl-C.
        with closing(solver.search(problem)) as search:
            best = _best_of(search, problem, progress)
    finally:
        DEADLINE.reset(clock)
    if best is not None and best.error <= problem.tol:
        return best
    answers = [_checked(found, problem) for found in solver.fallback(problem)]
    if best is not None:
        answers.append(best if best.check else _checked(best.found, problem))
    return min(answers, key=lambda answer: answer.rank)


def _best_of(search: Search, problem: Problem, progress: Progress | None) -> _Scored | None:
    """Follow a search until a candidate is good enough, it ends, or the time is up."""
    best = None
    deadline = DEADLINE.get()
    for found in search:
        if found is not None:
            scored = _Scored(found, found.estimate)
            if scored.error <= problem.tol:
                scored = _checked(found, problem)
            if best is None or scored.rank < best.rank:
                best = scored
                if progress is not None:
                    progress(best.error)
            if best.error <= problem.tol:
                break
        if time.monotonic() >= deadline:
            break
    return best


def _result(problem: Problem, best: _Scored, seconds: float) -> Equilibrium:
    assert best.check is not None
    converged = bool(best.error <= problem.tol)
    facts = best.check, problem.concept, converged, problem.tol, best.found.method, seconds
    if problem.goal is None:
        return Equilibrium(*facts)
    objective = problem.goal.value(best.check)
    bound = problem.goal.bound(best.found.limit, objective)
    return Equilibrium(*facts, problem.goal.title, objective, bound)

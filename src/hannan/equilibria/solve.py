"""One call for every equilibrium: pick the solver, and believe nothing that it says."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import cache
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
from hannan.games.kinds import AnyGame, offered
from hannan.regret.definitions import concept_name

_SOLVERS = {
    "table": "hannan.equilibria.solvers.table_games",
    "structured": "hannan.equilibria.solvers.structured_games",
    "continuous": "hannan.equilibria.solvers.continuous",
    "tree": "hannan.equilibria.solvers.trees",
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
            within this share of its own range from the optimum. A huge payoff that marks a
            forbidden action does not widen the range. In a continuous game, it is a share of
            what is at stake near the answer, whatever the box.
        time_limit: After this many seconds, return the best so far with `converged` False.
        warm_start: The solution of this game, or of one that has since gained actions.
        progress: Called with the least relative gap so far, whenever it falls.

    Raises:
        ConvergenceError: If there is no time limit and no method reaches `tol`.
    """
    known = as_game(game)
    began = time.monotonic()
    concept = _concept_in(known, concept)
    problem = Problem(
        known,
        concept,
        read_goal(known, concept, maximize, minimize),
        inputs.real("tol", tol, least=1e-15, most=1),
        None if warm_start is None else _carried_over(warm_start, known),
    )
    allowed = math.inf if time_limit is None else inputs.real("time_limit", time_limit, least=0)
    inputs.watcher(progress)

    standings = _run(problem, began + allowed, progress)
    result = _result(problem, standings, time.monotonic() - began)
    if not result.converged and time_limit is None:
        assert standings.best is not None
        raise ConvergenceError(
            f"no {concept} equilibrium was found to tol={problem.tol:g}; the nearest is off by "
            f"{standings.best.error:.2g}. Loosen tol, or give a time_limit to get the best that is "
            "found",
            result,
        )
    return result


def _concept_in(game: AnyGame, concept: object) -> str:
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

    def absolute_gap(self, concept: str) -> float:
        assert self.check is not None
        return self.check.gap(concept)


def _checked(found: Candidate, problem: Problem) -> _Scored:
    check = examine(problem.game, found.play)
    return _Scored(found, check.relative_gap(problem.concept), check)


class _Standings:
    """The best candidate so far, and the least bound on the objective that any came with."""

    def __init__(self, problem: Problem, progress: Progress | None) -> None:
        self._problem, self._progress = problem, progress
        self.best: _Scored | None = None
        self.limit: float | None = None

    @property
    def converged(self) -> bool:
        return self.best is not None and self.best.error <= self._problem.tol

    def follow(self, search: Search, deadline: float) -> None:
        """Until a candidate is good enough, the search ends, or the time is up."""
        for found in search:
            if found is not None:
                self._enter(found)
            if self.converged or time.monotonic() >= deadline:
                return

    def _enter(self, found: Candidate) -> None:
        if found.limit is not None:
            self.limit = found.limit if self.limit is None else min(self.limit, found.limit)
        if found.error <= self._problem.tol:
            scored = _checked(found, self._problem)
        else:
            scored = _Scored(found, found.estimate)
        if self.best is None or scored.rank < self.best.rank:
            self.best = scored
            if self._progress is not None:
                self._progress(scored.error)

    def settle(self, fallbacks: Iterable[Candidate]) -> None:
        """Take the nearest answer among those whose gap is no wider than a fallback's."""
        problem = self._problem
        answers = [_checked(found, problem) for found in fallbacks]
        gaps = [answer.absolute_gap(problem.concept) for answer in answers]
        if self.best is not None:
            answers.insert(0, self.best if self.best.check else _checked(self.best.found, problem))
        if gaps:
            answers = [
                answer
                for answer in answers
                if answer.gap <= problem.tol or answer.absolute_gap(problem.concept) <= min(gaps)
            ]
        self.best = min(answers, key=lambda answer: answer.rank)


def _run(problem: Problem, deadline: float, progress: Progress | None) -> _Standings:
    solver = _solver(problem.game.kind)
    standings = _Standings(problem, progress)
    clock = DEADLINE.set(deadline)
    try:
        # Closing the search stops whatever it has running, also after Ctrl-C.
        with closing(solver.search(problem)) as search:
            standings.follow(search, deadline)
    finally:
        DEADLINE.reset(clock)
    if not standings.converged:
        standings.settle(solver.fallback(problem))
    return standings


@cache
def _solver(kind: str) -> Solver:
    return cast(Solver, import_module(offered(_SOLVERS, kind, "solve")))


def _result(problem: Problem, standings: _Standings, seconds: float) -> Equilibrium:
    assert standings.best is not None and standings.best.check is not None
    check, method = standings.best.check, standings.best.found.method
    facts = check, problem.concept, bool(standings.converged), problem.tol, method, seconds
    if problem.goal is None:
        return Equilibrium(*facts)
    objective = problem.goal.value(check)
    bound = problem.goal.bound(standings.limit, objective)
    return Equilibrium(*facts, problem.goal.title, objective, bound)

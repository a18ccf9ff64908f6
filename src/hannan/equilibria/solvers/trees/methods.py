"""Which method solves a tree, and when.

Learning comes first, and is enough for a loose tolerance. Linear programs finish a constant-sum
game, and the central path any other. All work on the game with its symmetries taken out.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import cast

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.limits import memory_limit
from hannan.equilibria.mixture import product
from hannan.equilibria.search import DEADLINE, Candidate, Problem, Search
from hannan.equilibria.solvers.trees.coarse import Mixing
from hannan.equilibria.solvers.trees.learning import Learning
from hannan.games.trees.extensive import ExtensiveGame

_LEARNED = "counterfactual regret minimization"
_ROUGH = 1.5e-4  # the gap at which a support can be read off
_LOOSE = 5e-5  # a tolerance that learning reaches sooner than exact methods
_BETTER = 8  # the factor by which a mixture must beat other play to be worth its memory
_OFFER_EVERY = 0.1  # seconds

# These count rounds of learning.
_HEAD_START = 2000  # the most before exact methods
_QUICK_HALVING = 60  # while the gap halves within so many, nothing is quicker
_BEFORE_MIXING = 400
_PER_STEP = 300  # of the central path, which costs about as much
_PATIENCE = 20_000  # without halving the gap, beyond as many as were played before

# These count steps, as `SequenceForm.work` does.
_TRIVIAL = 300_000  # that learning is given in any case, since exact methods start slowly
_SMALL_ROUND = 40_000  # the whole program of such a game is quicker than a second try on a support
_LONGEST_STEP = 2 * 10**8  # half a step of the central path, in which Ctrl-C is not heard

_UNUSED = 1e-4  # an action that is played less is not in the support
_WIDEST_SUPPORT = 0.5  # as a share of all sequences; past it, the whole program is quicker
_SUPPORTS = 3  # that are tried before the whole program
_BYTES_PER_STEP = 300  # that a program takes
_FIRST_PIVOTS, _MOST_PIVOTS = 5000, 10**7  # in a turn
_QUICK_PATH, _LARGEST_PATH = 3000, 10_000  # unknowns that a step of the path solves for


def search(problem: Problem) -> Search:
    game = cast(ExtensiveGame, problem.game)
    game.require_recall()
    if not any(game.ordinary_spans):
        return _search(problem)
    from hannan.equilibria.solvers.trees.huge_payoffs import beside_huge_payoffs

    return beside_huge_payoffs(problem, _search)


def _search(problem: Problem) -> Search:
    game = cast(ExtensiveGame, problem.game)
    if problem.start is not None:
        gap = problem.start.relative_gap(problem.concept)
        yield Candidate(problem.start.play, "the warm start", gap)
    induced = game.backward_induction()
    if induced is not None:
        yield Candidate(product(induced), "backward induction")
    if problem.start is None:
        start = game.first_guess()
    else:
        start = tuple(strategy.moves for strategy in problem.start.strategies)
    methods = _Methods(game, problem.tol, start)
    if problem.concept == "nash" or game.is_constant_sum:
        yield from methods.nash()
    else:
        yield from methods.coarse()


def fallback(problem: Problem) -> Iterable[Candidate]:
    form = cast(ExtensiveGame, problem.game).form
    return [Candidate(product(form.by_move(form.behavior(np.ones(form.size)))), "even play")]


class _Methods:
    def __init__(self, game: ExtensiveGame, tol: float, by_move: Sequence[Floats] | None) -> None:
        self.game, self.tol = game, tol
        self.quotient, self.form = game.quotient, game.quotient.form
        start = None
        if by_move is not None:
            start = self.quotient.lowered(game.form.by_sequence(by_move))
        self.learning = Learning(self.form, start)
        self.offered_gap, self.offered_at = math.inf, time.monotonic()

    def nash(self) -> Search:
        if self.learning.gap <= self.tol:
            yield self._offered(self.learning.behavior, "a first guess", self.learning.gap)
        while self._is_learning_best():
            yield self._learned()
        if self.game.is_constant_sum:
            yield from self._programs()
        unknowns = self.form.payoffs.unknowns(self.form.size)
        has_short_steps = self.form.payoffs.newton_work <= _LONGEST_STEP
        if has_short_steps and unknowns <= _QUICK_PATH:
            yield from self._path()
        while not self._is_learning_stalled():
            yield self._learned()
        yield self._offered(self.learning.behavior, _LEARNED, self.learning.gap)
        if has_short_steps and _QUICK_PATH < unknowns <= _LARGEST_PATH:
            yield from self._path()

    def coarse(self) -> Search:
        """A Nash equilibrium is a coarse one, and far smaller than a mixture: look for both."""
        with closing(self.nash()) as independent:
            for found in independent:
                yield found
                if self.learning.rounds > _BEFORE_MIXING:
                    break
            mixing = Mixing(self.quotient)
            for found in independent:
                yield found
                if self._is_worth_mixing(mixing):
                    yield self._mixed(mixing)
        while self._is_worth_mixing(mixing):
            yield self._mixed(mixing)

    def _offered(self, behavior: Floats, method: str, gap: float) -> Candidate | None:
        if gap > self.tol and not gap < self.offered_gap:
            return None
        self.offered_gap, self.offered_at = min(gap, self.offered_gap), time.monotonic()
        whole = self.quotient.lifted(self.form.plans(behavior))
        return Candidate(product(self.game.form.by_move(whole)), method, gap)

    def _judged(self, behavior: Floats | None, method: str) -> Candidate | None:
        if behavior is None:
            return None
        return self._offered(behavior, method, self.form.relative_gap(behavior))

    def _learned(self) -> Candidate | None:
        """Learn a little. Play in the whole game is costly, so it is offered only now and then."""
        learning = self.learning
        improved = learning.advance()
        is_due = time.monotonic() > self.offered_at + _OFFER_EVERY
        may_be_last = DEADLINE.get() < math.inf and learning.gap < self.offered_gap / 2
        if (
            (improved and learning.gap <= self.tol)
            or may_be_last
            or (is_due and learning.gap > self.tol)
        ):
            return self._offered(learning.behavior, _LEARNED, learning.gap)
        return None

    def _is_learning_best(self) -> bool:
        learning = self.learning
        if learning.rounds >= _HEAD_START:
            return False
        is_rough = learning.gap > _ROUGH or self.tol >= _LOOSE or not self.game.is_constant_sum
        is_quick = learning.rounds - learning.halved_at <= _QUICK_HALVING
        return is_rough or is_quick or learning.rounds * self.form.work < _TRIVIAL

    def _is_learning_stalled(self) -> bool:
        return self.learning.rounds > 2 * self.learning.halved_at + _PATIENCE

    def _programs(self) -> Search:
        from hannan.equilibria.solvers.trees.programs import Programs

        form, learning = self.form, self.learning
        if _BYTES_PER_STEP * form.work > memory_limit():
            return
        programs, support = Programs(form, _FIRST_PIVOTS), np.zeros(form.size, bool)
        supports_left = 1 if form.work < _SMALL_ROUND else _SUPPORTS
        while programs.pivots < _MOST_PIVOTS:
            support |= form.plans(learning.behavior * (learning.behavior > _UNUSED)) > 0
            is_whole = supports_left == 0 or support.mean() > _WIDEST_SUPPORT
            with closing(programs.whole() if is_whole else programs.on_support(support)) as answers:
                for behavior in answers:
                    yield self._judged(behavior, "linear programming")
            if programs.ran_out:
                # Either may be far the quicker, so they take turns. A pivot costs about a round.
                yield from self._learning_for(programs.pivots)
                programs.pivots *= 4
            elif is_whole:
                return
            else:
                supports_left -= 1
                yield from self._learning_for(learning.rounds if supports_left else 0)

    def _path(self) -> Search:
        from hannan.equilibria.solvers.trees.central_path import central_path

        for behavior in central_path(self.form):
            yield self._judged(behavior, "the central path")
            if not self._is_learning_stalled():
                yield from self._learning_for(_PER_STEP)

    def _learning_for(self, rounds: int) -> Search:
        enough = self.learning.rounds + rounds
        while self.learning.rounds < enough:
            yield self._learned()

    def _is_worth_mixing(self, mixing: Mixing) -> bool:
        return mixing.can_reach(max(self.tol, self.learning.gap / _BETTER))

    def _mixed(self, mixing: Mixing) -> Candidate | None:
        mixing.advance()
        if mixing.gap > self.tol and not mixing.gap < self.offered_gap / _BETTER:
            return None
        self.offered_gap = min(self.offered_gap, mixing.gap)
        return Candidate(mixing.mixture(), _LEARNED, mixing.gap)

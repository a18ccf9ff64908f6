"""Any one correlated or coarse equilibrium of a table, without looking for a Nash equilibrium."""

from __future__ import annotations

import numpy as np

from hannan.base.arrays import Floats
from hannan.equilibria.search import Candidate, Search, cleaned
from hannan.equilibria.solvers.best_correlated import best_worth
from hannan.equilibria.solvers.dominance import possible_cells
from hannan.equilibria.solvers.incentives import Incentives, incentives
from hannan.games.finite.table import Game
from hannan.learners.algorithms.regret_matching import RegretMatching
from hannan.learners.contract.bank import Bank
from hannan.learners.contract.copies import Copies, learn
from hannan.learners.contract.setting import Setting
from hannan.numerics.compiler import compiled

# When players alternate, a partial forecast converges soonest.
_LEARNER = RegretMatching(plus=True, predictive=1 / 3)
_LEARNABLE = 1e-6  # the least gap that learning in single precision reaches
_FEW_ROUNDS, _MOST_ROUNDS = 400, 10**5
_LARGE = 10**5  # cells from which the simplex method may not end before the time limit does


def any_correlated(game: Game, coarse: bool, tol: float) -> Search:
    """By learning, if that may be enough, and then by the simplex method."""
    g = yield from incentives(game, coarse, tol)
    if tol >= _LEARNABLE:
        # About as many rounds as an exact method would cost.
        unknowns = min(g.cells, g.deviations)
        rounds = int(0.4 * unknowns**3 / g.cells / sum(g.shape))
        yield from _mediated(g, min(max(rounds, _FEW_ROUNDS), _MOST_ROUNDS))
    elif g.cells > _LARGE:
        yield from _mediated(g, _FEW_ROUNDS)
    possible = yield from possible_cells(g)
    # Cells in which no one gains much make small supports, which are quickest to find.
    regrets = g.regrets()
    for found in best_worth(g, possible, 1 - np.minimum(regrets / sum(g.spreads), 1), tol):
        yield None if found is None else found._replace(doubt=0.0, limit=None)


@compiled
def _learn(copies: Copies, t: int) -> None:
    learn(copies, t)


class _Matcher:
    """One side's learner. `strategy` is a live view."""

    def __init__(self, actions: int) -> None:
        self._bank = Bank(_LEARNER.program(Setting(actions)), actions)
        self._copies = self._bank.copies
        self.strategy, self._loss = self._view("strategy"), self._view("loss")

    def _view(self, name: str) -> Floats:
        first = self._bank.places(name)[0, 0]
        return self._bank.memory[first : first + self._bank.n]

    def observe(self, loss: Floats, t: int) -> None:
        self._loss[:] = loss
        _learn(self._copies, t)


def _mediated(exact: Incentives, rounds: int) -> Search:
    """A mediator picks cells and a deviator picks deviations, both by regret matching."""
    if exact.has_huge_gains:  # single precision would see nothing else
        return
    g = exact.with_tables([table.astype(np.float32) for table in exact.tables])
    mediator, deviator = _Matcher(g.cells), _Matcher(g.deviations)
    # Swapping an action for itself gains nothing, which must not pass for the best deviation.
    idle = np.concatenate([g.starts[k] + np.arange(n) * (n + 1) for k, n in enumerate(g.shape)])
    gains = g.times(mediator.strategy)
    total = np.zeros(g.cells)
    for t in range(1, rounds + 1):
        if not g.coarse:
            gains[idle] = -1
        deviator.observe(-gains, t)
        mediator.observe(g.weighed(deviator.strategy), t)
        total += float(t) ** 2 * mediator.strategy
        yield None
        gains = g.times(mediator.strategy)
        yield None
        if t % 10 == 0:
            average = cleaned(total)
            yield Candidate(mediator.strategy.reshape(g.shape).copy(), "learning", g.gap(gains))
            yield Candidate(average.reshape(g.shape), "learning", g.gap(g.times(average)))

"""Swap regret from any learner with low external regret."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from hannan.base.arrays import Floats
from hannan.learners.algorithms.hedge import Hedge
from hannan.learners.catalog import as_base
from hannan.learners.contract.bounds import Guarantee, Seen
from hannan.learners.contract.copies import learn, loss_of, strategy_of
from hannan.learners.contract.learner import Learner
from hannan.learners.contract.program import Program
from hannan.learners.contract.schedule import Amount, Schedule
from hannan.learners.contract.setting import Setting
from hannan.learners.contract.step import Step, any_layout
from hannan.numerics.memory import row_of
from hannan.numerics.stationary import stationary
from hannan.numerics.vectors import scale, whole


@any_layout
def blum_mansour(step: Step[Floats, Floats]) -> None:
    n, rates = len(step.strategy), step.scratch
    for i in range(n):
        scale(whole(loss_of(step.base, i), n), step.strategy[i], whole(step.loss, n))
    if not learn(step.base, step.round):
        raise RuntimeError
    for i in range(n):
        scale(whole(row_of(rates, i), n), 1.0, whole(strategy_of(step.base, i), n))
    stationary(step.strategy, rates)


@dataclass(frozen=True)
class BlumMansour(Learner):
    """Run a copy of `base` for each action, and play the distribution that their advice fixes.

    Copy i is fed the losses times p(i). Swap regret is surely at most the sum of the copies'
    external regrets: sqrt(T N ln N) over Hedge. Blum and Mansour (2007).
    """

    base: Learner = field(default_factory=Hedge)

    def __post_init__(self) -> None:
        object.__setattr__(self, "base", as_base(self.base))

    @property
    def guarantee(self) -> Guarantee | None:
        return Guarantee("swap") if self.base.guarantee else None

    def _inner(self, setting: Setting) -> Setting:
        return replace(setting, share=setting.share / setting.actions, reduced=True)

    def exploration(self, setting: Setting) -> Schedule:
        return self.base.exploration(self._inner(setting))

    def program(self, setting: Setting) -> Program:
        n, base = setting.actions, self.base.program(self._inner(setting))
        # The copies start alike, and a chain of equal rows is fixed at that row.
        return Program(blum_mansour, strategy=base.strategy, base=base, copies=n, scratch=n)

    def regret_bound(self, setting: Setting, seen: Seen) -> Amount | None:
        # Bounds are concave in a copy's share of the losses, so equal shares are the worst case.
        n, own = setting.actions, self.base.guarantee
        each = self.base.regret_bound(self._inner(setting), Seen(seen.rounds, seen.best_loss / n))
        if own is None or each is None:
            return None
        return n * each * (n - 1 if own.regret == "internal" else 1)

"""Learning from one's own payoff alone, by estimating the other losses."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.learners.algorithms.hedge import Hedge
from hannan.learners.catalog import as_base
from hannan.learners.contract.bounds import EXPECTED, LIKELY, Guarantee, Seen, log_deviations
from hannan.learners.contract.copies import learn, loss_of, strategy_of
from hannan.learners.contract.learner import Learner
from hannan.learners.contract.program import Program
from hannan.learners.contract.schedule import Amount, Schedule, scheduled
from hannan.learners.contract.setting import Setting
from hannan.learners.contract.step import Step, any_layout
from hannan.learners.contract.tuning import Tuned
from hannan.numerics.indexing import one_hot, pick
from hannan.numerics.vectors import scale


@any_layout
def bandit(step: Step[Schedule, Floats]) -> None:
    chance = pick(step.strategy, step.action) + scheduled(step.params, step.round)
    one_hot(loss_of(step.base, 0), step.action, step.loss[0] / chance)
    if not learn(step.base, step.round):
        raise RuntimeError
    scale(step.strategy, 1.0, strategy_of(step.base, 0))


class _Estimating(Learner):
    """Feeds `base` the estimate loss / (p + gamma) for the action drawn, and 0 for the rest."""

    feedback = "bandit"

    def _parts(self) -> tuple[Learner, float | None]:
        """The base, and gamma if it is fixed."""
        raise NotImplementedError

    @property
    def guarantee(self) -> Guarantee | None:
        base, gamma = self._parts()
        if base.guarantee is None:
            return None
        return Guarantee(base.guarantee.regret, EXPECTED if gamma == 0 else LIKELY, "realized")

    def _inner(self, setting: Setting) -> Setting:
        base, gamma = self._parts()
        inner = replace(setting, gamma=Schedule(gamma or 0.0), reduced=True)
        return replace(inner, gamma=base.exploration(inner)) if gamma is None else inner

    def program(self, setting: Setting) -> Program:
        inner = self._inner(setting)
        base = self._parts()[0].program(inner)
        assert inner.gamma is not None
        return Program(bandit, inner.gamma, strategy=base.strategy, base=base)

    def regret_bound(self, setting: Setting, seen: Seen) -> Amount | None:
        assert self.guarantee is not None
        regret, rounds = self.guarantee.regret, seen.rounds
        # The risk is split between the bias, the deviations' estimates and, for swaps, the draws.
        causes = 2 if regret == "external" else 3
        inner = replace(self._inner(setting), risk=setting.risk / causes)
        on_estimates = self._parts()[0].regret_bound(inner, Seen(rounds, np.inf))
        assert inner.gamma is not None
        if on_estimates is None or not inner.gamma.scale:
            return on_estimates
        union = log_deviations(regret, setting.actions) - math.log(inner.risk)
        draws = 0.0 if regret == "external" else np.sqrt(rounds * union / 2)
        return on_estimates + inner.bias(rounds) + union / (2 * inner.gamma.at(rounds)) + draws


@dataclass(frozen=True)
class Bandit(_Estimating):
    """Any full-feedback learner, made to learn from its own payoff alone.

    `base` is fed loss / (p + gamma) for the action drawn and 0 for the others, and both it and
    gamma are tuned for those estimates. It keeps the base's kind of regret low with high
    probability, or in expectation if `gamma` is 0. The bound grows as sqrt T over exponential
    weights, and as T^(2/3) over other learners. Neu (2015).
    """

    base: Learner = field(default_factory=Hedge)
    gamma: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "base", as_base(self.base))
        self._settle("gamma", inputs.real, least=0)

    def _parts(self) -> tuple[Learner, float | None]:
        return self.base, self.gamma


@dataclass(frozen=True)
class Exp3(_Estimating, Tuned):
    """Hedge on unbiased estimates of the losses: `Bandit(Hedge(), gamma=0)`.

    Expected regret to each action is at most 2 sqrt(N T ln N), or sqrt(2 N T ln N) given a
    `horizon`. A single run can do far worse. Auer, Cesa-Bianchi, Freund and Schapire (2002).
    """

    def _parts(self) -> tuple[Learner, float | None]:
        return Hedge(self.eta, self.horizon), 0.0


@dataclass(frozen=True)
class Exp3IX(_Estimating, Tuned):
    """Hedge on estimates with implicit exploration, gamma = eta / 2: `Bandit(Hedge())`.

    With probability 1 - d, external regret is at most
    4 sqrt(N T ln N) + (sqrt(N T / ln N) + 1) ln(2 / d). Neu (2015).
    """

    def _parts(self) -> tuple[Learner, float | None]:
        return Hedge(self.eta, self.horizon), None

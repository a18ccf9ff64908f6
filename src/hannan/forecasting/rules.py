"""How forecasts are to be combined: the rule, the loss, and the rest of the settings."""

from __future__ import annotations

import numbers
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.forecasting.arrays import by_name
from hannan.forecasting.losses import Loss
from hannan.learners.catalog import as_base
from hannan.learners.contract.learner import Learner

Rules = tuple[Learner, ...] | None  # None is the default rule
RuleLike = Learner | str | Sequence[Learner | str] | None
PriorLike = ArrayLike | Mapping[object, float] | None

_MOST_RULES_NAMED = 3
_MOST_EXPERTS = 10**7
_PRIOR_RANGE = 1e50


class Method(NamedTuple):
    """What is done with an outcome once it is known."""

    rules: Rules
    loss: Loss
    gradient: bool
    prior: Floats

    @property
    def name(self) -> str:
        if self.rules is None:
            return "default rule"
        if len(self.rules) > _MOST_RULES_NAMED:
            return f"mixture of {len(self.rules)} rules"
        return ", ".join(rule.spec for rule in self.rules)


def as_rules(rule: object) -> Rules:
    """The default rule, one learner, or several for ML-Poly to combine."""
    if rule is None or (isinstance(rule, str) and rule == "default"):
        return None
    listed = inputs.listed("rule", rule) if isinstance(rule, list | tuple) else [rule]
    rules = tuple(map(as_base, listed))
    for learner in rules:
        if learner.guarantee and learner.guarantee.regret != "external":
            raise InputError(f"{learner.spec} is no rule: use an external-regret learner")
    return rules


def as_experts(experts: object) -> tuple[object, ...]:
    """Distinct names, from names or from how many experts there are."""
    if isinstance(experts, numbers.Number):
        return tuple(range(inputs.count("experts", experts, most=_MOST_EXPERTS)))
    names = tuple(inputs.listed("experts", experts))
    if not all(isinstance(name, Hashable) for name in names):
        raise InputError("an expert's name must be text or a number: add one at a time")
    if len(set(map(str, names))) < len(names):
        raise InputError("two experts have the same name: each needs her own")
    return names


def as_prior(prior: object, experts: Sequence[object]) -> Floats:
    """A weight for each expert. One whom a dict leaves out has 1."""
    if prior is None:
        return np.ones(len(experts))
    weights = inputs.each("prior", by_name(prior, experts, "prior", missing=1.0), len(experts))
    for end in weights.min(), weights.max():
        what = "each prior weight (to leave an expert out, drop her)"
        inputs.real(what, end, least=1 / _PRIOR_RANGE, most=_PRIOR_RANGE)
    return weights

"""Rules: learners whose actions are the experts."""

from __future__ import annotations

from typing import Any

from hannan.base.errors import InputError
from hannan.base.inputs import listed
from hannan.learners.algorithms.second_order import BOA, MLPoly
from hannan.learners.catalog import as_base
from hannan.learners.contract.learner import Learner

# Memories of 2, 8, 32, 128 and 512 rounds suit drifting data, and BOA suits steady data. The first
# rule never forgets, and so carries the guarantee.
DEFAULT = (
    MLPoly(plus=True),
    *(MLPoly(discount=1 - 2 / 4**k, plus=True) for k in range(1, 6)),
    BOA(),
)


def as_rules(rule: Any) -> tuple[Learner, ...]:
    """One rule, or several for ML-Poly to combine."""
    if rule is None:
        return DEFAULT
    rules = tuple(map(as_base, listed("rule", rule) if isinstance(rule, list | tuple) else [rule]))
    for learner in rules:
        if learner.guarantee and learner.guarantee.regret != "external":
            raise InputError(f"{learner.spec} is no rule: use an external-regret learner")
    return rules


def rule_name(rules: tuple[Learner, ...]) -> str:
    return "default rule" if rules == DEFAULT else ", ".join(rule.spec for rule in rules)

"""The built-in learners, by name."""

from __future__ import annotations

import functools
import importlib
import pkgutil

import hannan
from hannan.base import specs
from hannan.base.errors import InputError, brief
from hannan.learners.contract.learner import Learner

_ALGORITHMS = "hannan.learners.algorithms"


@functools.cache
def built_in_learners() -> dict[str, type[Learner]]:
    """The built-in learners' classes, by the names that the command line spells."""
    found = {}
    for module in pkgutil.iter_modules(importlib.import_module(_ALGORITHMS).__path__):
        for name, kind in vars(importlib.import_module(f"{_ALGORITHMS}.{module.name}")).items():
            if name in hannan.__all__ and isinstance(kind, type) and Learner in kind.__mro__[1:]:
                found[specs.hyphenated(name)] = kind
    return dict(sorted(found.items()))


def as_learner(value: object) -> Learner:
    """A learner, given as itself or as the command line spells it."""
    if isinstance(value, str):
        return specs.build("learner", value, built_in_learners())
    if isinstance(value, type) and issubclass(value, Learner):
        raise InputError(f"{value.__name__} is a class: write {value.__name__}() for a learner")
    if not isinstance(value, Learner):
        raise InputError(f"{brief(value)} is not a learner: use one such as hannan.Hedge()")
    return value


def as_base(value: object) -> Learner:
    """A learner that a reduction can feed with losses of its own making."""
    base = as_learner(value)
    if base.feedback != "full" or (base.draws and base.guarantee is None):
        raise InputError(
            f"{base.spec} learns from the actions it draws, so it cannot be a base: "
            "use a full-feedback learner such as Hedge, with Bandit outermost"
        )
    return base


def is_built_in(learner: Learner) -> bool:
    """Whether the learner's spelling is enough to make it again."""
    parts = [value for value in vars(learner).values() if isinstance(value, Learner)]
    return type(learner) in built_in_learners().values() and all(map(is_built_in, parts))

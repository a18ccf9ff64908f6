"""A learner made ready for one setting: its kernel, and the arrays that it declares."""

from __future__ import annotations

import keyword
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from hannan.base.arrays import Floats
from hannan.base.errors import InputError, brief
from hannan.base.inputs import floats
from hannan.base.limits import require_memory
from hannan.learners.contract.step import Update
from hannan.numerics.kernel import Callback
from hannan.numerics.memory import WORD

Declaration = ArrayLike | Mapping[str, ArrayLike] | tuple[object, ...]


@dataclass(frozen=True, eq=False)
class Program:
    """A learner made ready for one setting.

    `params` and `state` are each a dict or a NamedTuple of arrays and numbers, which the kernel
    reads by name, or else one array. A number in the state is a vector of length 1 to the kernel.

    Attributes:
        kernel: Its update, or None if it never changes its strategy.
        params: What the kernel reads.
        state: What the kernel keeps, with the values that it starts from.
        strategy: The strategy it starts with; uniform if None.
        base: A reduction's base program.
        opens: Whether to call the kernel once with `round` 0, to draw a first strategy.
        period: The fewest rounds in which it can do anything.
        shown: Which of these arrays the state has for results to read: "mixture", the strategy
            held; "locked_at"; and "changed_at", the last `step.clock` at which its policy changed.
        copies: How many copies of `base` the kernel runs.
        scratch: How many rows `step.scratch` needs.
        remembers: Whether to call the kernel in rounds without learning too, to follow play.
    """

    kernel: Update | Callback | None
    params: Declaration = ()
    state: Declaration = ()
    strategy: ArrayLike | None = None
    base: Program | None = None
    opens: bool = False
    period: int = 1
    shown: tuple[str, ...] = ()
    copies: int = 1
    scratch: int = 0
    remembers: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.kernel, Update | Callback | None):
            raise InputError("a Program's kernel must be a function decorated with @hannan.kernel")
        for name in self.shown:
            if name not in self.first_state:
                raise InputError(f"a Program shows {name!r}, but its state has no such array")

    def first_strategy(self, n: int) -> Floats:
        if self.strategy is None:
            return np.full(n, 1 / n)
        strategy = floats("a Program's strategy", self.strategy)
        if strategy.shape != (n,):
            raise InputError(f"a Program's strategy needs {n} entries, not shape {strategy.shape}")
        return strategy

    @cached_property
    def first_state(self) -> dict[str, Floats]:
        return _by_name("state", self.state)

    @cached_property
    def named_params(self) -> dict[str, Floats]:
        return _by_name("params", self.params)


def has_names(declared: Declaration) -> bool:
    return bool(declared) if isinstance(declared, Mapping) else hasattr(declared, "_asdict")


def _by_name(role: str, declared: Declaration) -> dict[str, Floats]:
    """The declared arrays. One without a name is named after its role, and is flat."""
    if not has_names(declared):
        values = () if isinstance(declared, Mapping) else declared
        return {role: floats(f"a Program's {role}", values).ravel()}
    arrays = declared._asdict() if hasattr(declared, "_asdict") else declared
    assert isinstance(arrays, Mapping)
    for name in arrays:
        usable = isinstance(name, str) and name.isidentifier() and not keyword.iskeyword(name)
        if not usable or name.startswith("_") or name == "strategy":
            raise InputError(
                f"{brief(name)} cannot name an array in a Program's {role}: use a name that "
                "Python allows for an attribute, other than 'strategy'"
            )
    return {name: floats(f"a Program's {role} {name!r}", value) for name, value in arrays.items()}


def zeros(*shape: int) -> Floats:
    """An array for a state, refused if it cannot fit."""
    require_room(math.prod(map(float, shape)))
    return np.zeros(shape)


def number(value: float) -> Floats:
    """A single number for a state."""
    return np.array(value, float)


def require_room(words: float) -> None:
    require_memory(WORD * words, "the learner's state", "use fewer actions or a lighter learner")

"""A learner made ready for one setting: its kernel, and the arrays that it declares."""

from __future__ import annotations

import keyword
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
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
        indices: The arrays of the state that the kernel uses as indices, each with the length
            of what it indexes. A saved state in which one is out of range is refused.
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
    indices: Mapping[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.kernel, Update | Callback | None):
            raise InputError("a Program's kernel must be a function decorated with @hannan.kernel")
        for name in *self.shown, *self.indices:
            if name not in self.first_state:
                raise InputError(f"a Program names {name!r}, but its state has no such array")

    def check_state(self, arrays: Mapping[str, Floats], prefix: str = "") -> None:
        """Refuse saved arrays that would send the kernel, or its base's, outside its memory."""
        for name, length in self.indices.items():
            entries = arrays[prefix + name]
            if not ((entries >= 0) & (entries < length) & (entries == entries.round())).all():
                raise InputError(
                    f"a learner's saved {name} must hold whole numbers from 0 to {length - 1:,}"
                )
        if self.base:
            self.base.check_state(arrays, f"{prefix}base.")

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
    return bool(_named(declared))


def _named(declared: Declaration) -> Mapping[str, object]:
    """The entries of a dict or a NamedTuple. Anything else has none."""
    if isinstance(declared, Mapping):
        return declared
    return declared._asdict() if hasattr(declared, "_asdict") else {}


def _by_name(role: str, declared: Declaration) -> dict[str, Floats]:
    """The declared arrays. One without a name is named after its role, and is flat."""
    arrays = _named(declared)
    if not arrays:
        values = () if isinstance(declared, Mapping) else declared
        return {role: floats(f"a Program's {role}", values).ravel()}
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

"""What a learner's kernel sees each round, and how it is seated in the engine's memory."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import ArrayLike

from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError
from hannan.base.inputs import floats
from hannan.base.limits import require_memory
from hannan.numerics.compiler import inline
from hannan.numerics.kernel import Callback, Kernel, record
from hannan.numerics.memory import (
    WORD,
    address_of,
    as_aligned,
    call,
    floats_at,
    ints_at,
    part,
    viewer,
)
from hannan.numerics.vectors import padded

# `params` and `base` are addresses. The other places are counted in words from the row's start.
SEAT = record(
    "kernel", "base", "params", "n_params", "state", "n_state", "strategy", "n",
    "loss", "n_loss", "actions", "players", "player", "key",
)  # fmt: skip
_seats_at = viewer(numba.from_dtype(SEAT))


class Step(NamedTuple):
    """One round, as a learner's kernel sees it.

    The kernel reads `loss`, updates `state`, and overwrites `strategy` with the next one.

    Attributes:
        params: The program's parameters, shared by all runs. Read only.
        state: The learner's own memory.
        strategy: The distribution just played, or the point in a continuous game.
        loss: Each action's loss in [0, 1]. A bandit learner gets one number, its own loss.
            In a continuous game, the utility's gradient with its sign reversed.
        round: The number of the round just played, from 1.
        action: The action drawn, where actions are drawn.
        actions: Every player's action, likewise.
        key: The key of the learner's own random stream.
        base: The address of a reduction's base learner.
    """

    params: Floats
    state: Floats
    strategy: Floats
    loss: Floats
    round: int
    action: int
    actions: Ints
    key: int
    base: int


@inline
def _step(seat: Any, row: int, t: int) -> Step:
    actions = ints_at(row + WORD * seat.actions, seat.players)
    return Step(
        floats_at(seat.params, seat.n_params),
        floats_at(row + WORD * seat.state, seat.n_state),
        floats_at(row + WORD * seat.strategy, seat.n),
        floats_at(row + WORD * seat.loss, seat.n_loss),
        t,
        actions[np.uint64(seat.player)],
        actions,
        ints_at(row + WORD * seat.key, 1)[0],
        seat.base,
    )


def kernel(update: Callable[[Step], None]) -> Kernel:
    """Make `update(step)` a learner's kernel. It is compiled with Numba on first use."""
    return Kernel(update, _step, SEAT)


@dataclass(frozen=True)
class Program:
    """A learner made ready for one setting.

    Attributes:
        kernel: Its update, or None if it never changes its strategy.
        params: Numbers that the kernel reads.
        state: The state it starts in.
        strategy: The strategy it starts with; uniform if None.
        base: A reduction's base program.
        opens: Whether to call the kernel once with `round` 0, to draw a first strategy.
        period: The fewest rounds in which it can do anything.
        shown: Where the state keeps what results show: `mixture` and `locked_at`.
    """

    kernel: Kernel | Callback | None
    params: ArrayLike = ()
    state: ArrayLike = ()
    strategy: ArrayLike | None = None
    base: Program | None = None
    opens: bool = False
    period: int = 1
    shown: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.kernel, Kernel | Callback | None):
            raise InputError("a Program's kernel must be a function decorated with @hannan.kernel")

    def first_strategy(self, n: int) -> Floats:
        if self.strategy is None:
            return np.full(n, 1 / n)
        if (strategy := floats("a Program's strategy", self.strategy)).shape != (n,):
            raise InputError(f"a Program's strategy needs {n} entries, not shape {strategy.shape}")
        return strategy

    def first_state(self) -> Floats:
        return floats("a Program's state", self.state).ravel()

    def seat(self, n: int, keep: list[Any]) -> Any:
        """A seat for `n` actions, placed as a reduction's copy. `keep` holds what it points to."""
        params = as_aligned(floats("a Program's params", self.params))
        seat = np.zeros(1, SEAT)
        keep += [params, seat, self.kernel]
        seat["kernel"] = self.kernel.address if self.kernel else 0
        seat["base"] = self.base.seat(n, keep).ctypes.data if self.base else 0
        seat["params"], seat["n_params"] = params.ctypes.data, params.size
        seat["n"] = seat["n_loss"] = n
        seat["players"], seat["loss"], seat["state"] = 1, padded(n), 2 * padded(n)
        seat["n_state"] = np.size(self.state)
        return seat

    def copies(self, n: int, count: int) -> Floats:
        """A row for each of a reduction's copies: its strategy, its losses and its state."""
        state = self.first_state()
        rows = zeros(count * (2 * padded(n) + padded(state.size))).reshape(count, -1)
        rows[:, :n] = self.first_strategy(n)
        rows[:, 2 * padded(n) :][:, : state.size] = state
        return rows


def zeros(size: int) -> Floats:
    require_memory(WORD * size, "the learner's state", "use fewer actions or a lighter learner")
    return np.zeros(size)


@inline
def copy_of_base(state: Floats, width: int, index: int, n: int) -> tuple[Floats, Floats]:
    """The strategy and the losses of one of the copies that start `state`."""
    return part(state, index * width, n), part(state, index * width + padded(n), n)


@inline
def update_base(step: Step, width: int, copies: int) -> None:
    """Let the copies that start the state learn from their losses."""
    update, rows = _seats_at(step.base, 1)[0].kernel, address_of(step.state)
    if update and not call(update, step.base, 1, rows, WORD * width, copies, step.round):
        raise RuntimeError("the base learner failed")

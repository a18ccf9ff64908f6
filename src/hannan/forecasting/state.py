"""What an aggregator has learned, laid out for the loop."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.limits import require_memory
from hannan.forecasting import loop
from hannan.forecasting.losses import OWN, Loss
from hannan.learners.base import Learner
from hannan.learners.second_order import BOA, MLPoly, SecondOrder
from hannan.learners.setting import Setting
from hannan.learners.step import Program
from hannan.numerics.kernel import Callback, record, words_at
from hannan.numerics.memory import WIDTH, aligned, as_aligned
from hannan.numerics.vectors import padded

_STRIDE = 2**22  # forecasts between returns to Python, where Ctrl-C is heard


@dataclass(frozen=True, eq=False)
class Method:
    """How forecasts are to be combined."""

    rules: tuple[Learner, ...]
    loss: Loss
    gradient: bool
    prior: Floats
    delay: int
    block: int


class State:
    def __init__(self, method: Method) -> None:
        self.method, self.rounds = method, 0
        k, m, slots = len(method.prior), len(method.rules), method.delay + method.block
        width = padded(k) + padded(m) + WIDTH
        require_memory(16.0 * slots * width, "the waiting rounds", "use a shorter delay")
        self._kept: list[Any] = [np.zeros(1, record("n"))]
        self._failures: list[Any] = []
        rows, table = [np.zeros(WIDTH)], []  # the first pack carries arguments to a user's loss
        for rule, n in [*((rule, k) for rule in method.rules), (MLPoly(), m)]:
            program: Program = rule.prepared(Setting(n, reduced=True, relative=True))
            if program.kernel and not getattr(program.kernel, "built_in", False):
                self._failures.append(program.kernel)
            seat, start = program.seat(n, self._kept), sum(map(len, rows)) + WIDTH
            shares = isinstance(rule, BOA) and n > 1
            table.append([seat["kernel"][0], seat.ctypes.data, start, rule.scale_free, shares])
            rows.append(np.r_[np.zeros(WIDTH), program.copies(n, 1)[0]])
        self.memory, self.waiting = as_aligned(np.concatenate(rows)), aligned(slots, width)
        self.waiting[:, -WIDTH:] = np.nan
        scratch = aligned((3 + m) * padded(k) + 3 * padded(m))
        scratch[2 * padded(k) + 2 * padded(m) :][:m] = 1.0
        own_loss = 0
        if method.loss.kind == OWN:
            self._failures.insert(0, Callback(_OwnLoss(method.loss), self._kept[0].dtype))
            own_loss = self._failures[0].address
        self._desk = loop.Desk(
            rules=np.array(table, np.int64),
            memory=self.memory,
            waiting=self.waiting.ravel(),
            prior=as_aligned(method.prior),
            scratch=scratch,
            delay=method.delay,
            block=method.block,
            kind=method.loss.kind,
            quantile=method.loss.quantile,
            gradient=method.gradient,
            own_loss=own_loss,
            own_job=self._kept[0].ctypes.data,
        )

    def advance(self, x: Floats, y: Floats, keep: bool = True) -> tuple[Floats, Floats]:
        """Forecasts and weights for more rounds, which count only if `keep` and none fails."""
        predictions, weights = np.empty(len(x)), np.empty(x.shape)
        slots = self.rounds % len(self.waiting) if len(x) == 1 else slice(None)  # that may change
        before = self.memory.copy(), self.waiting[slots].copy()
        done, height = False, max(1, _STRIDE // x.shape[1])
        try:
            for top in range(0, len(x), height):
                rows = slice(top, top + height)
                parts = x[rows].ravel(), y[rows], predictions[rows], weights[rows].ravel()
                if not loop.advance(self._desk, self.rounds + top, *parts):
                    raise self._failures[0].error
            done = keep
        finally:
            if not done:
                self.memory[:], self.waiting[slots] = before
        self.rounds += len(x) * keep
        return predictions, weights

    def restore(self, rounds: int, memory: Floats, waiting: Floats) -> None:
        if (memory.shape, waiting.shape) != (self.memory.shape, self.waiting.shape):
            raise InputError("the saved state does not fit the saved rule and experts")
        self.rounds, self.memory[:], self.waiting[:] = (
            inputs.count("rounds", rounds, 0),
            memory,
            waiting,
        )

    def widened(self, method: Method) -> State:
        """The same state with more experts, who have been absent so far."""
        wider, k = State(method), len(self.method.prior)
        if self.rounds and not all(isinstance(rule, SecondOrder) for rule in method.rules):
            raise InputError(
                "only the default rule, MLPoly and BOA can take a new expert: with other rules, "
                "list her from the start, with NaN until she joins"
            )
        n, more, wider.rounds = padded(k), padded(len(method.prior)), self.rounds
        wider.waiting[:, :more] = np.nan
        wider.waiting[:, :k], wider.waiting[:, more:] = self.waiting[:, :k], self.waiting[:, n:]
        starts = zip(*(state._desk.rules[:, loop.ROW] for state in (self, wider)), strict=True)
        *rules, (old, new) = starts
        wider.memory[new - WIDTH :] = self.memory[old - WIDTH :]
        for old, new in rules if k > 1 and self.rounds else ():
            old, new = old - WIDTH, new - WIDTH
            for size, room in [(WIDTH, WIDTH), (n, more), (n, more)] * 2:
                wider.memory[new : new + size] = self.memory[old : old + size]
                old, new = old + size, new + room
        return wider


class _OwnLoss:
    def __init__(self, loss: Loss) -> None:
        self.loss = loss

    def __call__(self, _: Any, row: int, t: int) -> None:
        words = words_at(row, 3)
        words[0] = self.loss.own(float(words[0]), float(words[1]), bool(words[2]))

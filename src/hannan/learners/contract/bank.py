"""A bank is many copies of one learner, updated by one call.

A reduction's sub-learners, forecasting rules and the solvers' learners are all banks. Compiled
code reaches one through `copies`; Python reaches its arrays by name.
"""

from __future__ import annotations

import copy
from collections.abc import Sequence

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.learners.contract.copies import Copies
from hannan.learners.contract.layout import BankRow, restore
from hannan.learners.contract.program import Program, require_room
from hannan.numerics.kernel import run
from hannan.numerics.lanes import LONGEST_ACROSS
from hannan.numerics.memory import WIDTH, address, aligned


class Bank:
    """`count` copies of a program for `n` actions.

    Args:
        across: Whether to keep the copies across the lanes where the learner allows it, eight to
            a row. That is several times quicker for few actions, and gives the same bits.
        bandit: Whether a copy is told only its own loss, as the first of its losses.
        drawn: Whether each copy has an "action" and a "key", as int64, for the caller to write.

    Attributes:
        across: Whether the copies do lie across the lanes.
        memory: All the rows, end to end.
    """

    def __init__(
        self,
        program: Program,
        n: int,
        count: int = 1,
        *,
        across: bool = False,
        bandit: bool = False,
        drawn: bool = False,
    ) -> None:
        self.n = n
        self.count = count
        self._row = BankRow(program, n, False, bandit, drawn)
        self.across = across and n <= LONGEST_ACROSS and self._row.learner.any_layout
        if self.across:
            self._row = BankRow(program, n, True, bandit, drawn)
        self._per_row = WIDTH if self.across else 1
        self._fill()

    def resized(self, count: int) -> Bank:
        """A new bank of the same program, which is quicker to make than the first."""
        twin = copy.copy(self)
        twin.count = count
        twin._fill()
        return twin

    def _fill(self) -> None:
        self._height = -(-self.count // self._per_row)
        require_room(float(self._height) * self._per_row * self._row.width)
        self.memory = aligned(self._height * self._per_row * self._row.width)
        self._by_copy(self.memory)[:] = self._row.first_row()

    @property
    def copies(self) -> Copies:
        """The bank for compiled code. Across the lanes, read it through `in_packs` or `places`."""
        kernel = self._row.learner.kernel_address()
        job = address(self._row.job)
        width = self._per_row * self._row.width
        return Copies(self.memory, kernel, job, self.n, width, self._height)

    @property
    def may_fail(self) -> bool:
        """Whether it runs a user's kernel. Built-in ones never fail."""
        program: Program | None = self._row.learner.program
        while program and (program.kernel is None or program.kernel.built_in):
            program = program.base
        return program is not None

    @property
    def error(self) -> BaseException:
        """Why `learn` failed."""
        assert self._row.learner.kernel is not None
        return self._row.learner.kernel.error

    def places(self, name: str) -> Ints:
        """(count, ...): the index in `memory` of each entry of "strategy", "loss" or the state."""
        rows = self._by_copy(np.arange(len(self.memory), dtype=float))
        if name in self._row.feed.shapes:
            return self._listed(self._row.feed.view(rows, name)).astype(np.int64)
        return self._listed(self._row.arrays(rows)[name]).astype(np.int64)

    def starts(self, name: str) -> Ints:
        """(count,): the first of each copy's `places`, without the cost of listing them all."""
        if name in self._row.feed.starts:
            word = self._row.feed.starts[name]
        else:
            numbered = np.arange(self._row.width, dtype=float)
            word = int(self._row.arrays(numbered)[name].flat[0])
        rows, lanes = np.divmod(np.arange(self.count), self._per_row)
        return (rows * self._row.width + word) * self._per_row + lanes

    def arrays(self) -> dict[str, Floats]:
        """Copies of the strategies and of the state, by name: (count, ...)."""
        views = self._row.arrays(self._by_copy(self.memory))
        return {name: self._listed(view).copy() for name, view in views.items()}

    def restore(self, arrays: dict[str, Floats]) -> None:
        """Take up what `arrays` gave, in either layout."""
        rows = self._by_copy(self.memory).reshape(-1, self._row.width).copy()
        restore(self._row.arrays(rows[: self.count]), arrays)
        self._row.learner.program.check_state(arrays)
        self._by_copy(self.memory)[:] = rows.reshape(self._height, self._per_row, -1)

    def open(self) -> None:
        """Let a learner that draws its first strategy do so."""
        learner = self._row.learner
        if learner.kernel and learner.program.opens:
            run(learner.kernel, self._row.job, self.memory.reshape(self._height, -1), t=0)

    def _by_copy(self, memory: np.ndarray) -> Floats:
        """A live view (rows, copies in a row, width)."""
        return memory.reshape(self._height, -1, self._per_row).transpose(0, 2, 1)

    def _listed(self, by_copy: Floats) -> Floats:
        return by_copy.reshape(-1, *by_copy.shape[2:])[: self.count]


def bank_table(banks: Sequence[Bank]) -> Ints:
    """Several banks for compiled code, which reads one with `bank_at`. Keep the banks alive."""
    entries = [(address(bank.memory), *bank.copies[1:]) for bank in banks]
    return np.array(entries, np.int64).reshape(len(banks), len(Copies._fields))

"""Where a program's arrays lie in memory. Offsets are found here, and known nowhere else."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.learners.contract.program import Program, has_names, require_room
from hannan.learners.contract.step import LEARNER, Declared, Update
from hannan.numerics.fields import Fields, FieldType
from hannan.numerics.kernel import Callback, Jobs, Kernel
from hannan.numerics.memory import address, aligned


class LearnerLayout:
    """The memory of one copy of a program: its state, its scratch, and the bank of its base.

    Args:
        n: How many actions it has.
        across: Whether its row lies across the lanes.
        bandit: Whether it is told only its own loss.
        drawn: Whether an action is drawn for it.

    Attributes:
        size: How many words it takes.
    """

    def __init__(
        self, program: Program, n: int, across: bool, bandit: bool = False, drawn: bool = False
    ) -> None:
        self.program = program
        self.n = n
        self.across = across
        self._bandit = bandit
        self._drawn = drawn
        self._state = Fields({name: x.shape for name, x in program.first_state.items()}, across)
        self._base_start = self._state.end + program.scratch * self._state.pitch(n)
        self._base = BankRow(program.base, n, across) if program.base else None
        self.size = self._base_start + (program.copies * self._base.width if self._base else 0)
        require_room(self.size)

    @property
    def any_layout(self) -> bool:
        """Whether it could lie across the lanes."""
        own = self.program.kernel is None or self.program.kernel.any_layout
        return own and (self._base is None or self._base.learner.any_layout)

    def arrays(self, memory: Floats) -> dict[str, Floats]:
        """Live views of the state in (..., size) memory. A base's arrays are named `base.NAME`."""
        names = [name for name in self._state.shapes if self._state.size(name)]
        found = {name: self._state.view(memory, name) for name in names}
        if self._base:
            rows = memory[..., self._base_start : self.size]
            if self.program.copies > 1:
                rows = rows.reshape(*memory.shape[:-1], self.program.copies, self._base.width)
            found |= {f"base.{name}": array for name, array in self._base.arrays(rows).items()}
        return found

    def first_memory(self) -> Floats:
        memory = np.zeros(self.size)
        for name, array in self.program.first_state.items():
            self._state.view(memory, name)[...] = array
        if self._base:
            memory[self._base_start :].reshape(self.program.copies, -1)[:] = self._base.first_row()
        return memory

    @cached_property
    def kernel(self) -> Kernel | Callback | None:
        program = self.program
        if not isinstance(program.kernel, Update):
            return program.kernel
        params = [FieldType(name, x.ndim, False) for name, x in program.named_params.items()]
        # Only built-in kernels gain from a known length, and others' would compile once more.
        state = [
            FieldType(name, x.ndim, program.kernel.built_in and x.shape[-1:] == (self.n,))
            for name, x in program.first_state.items()
        ]
        return program.kernel.compiled_for(
            Declared(tuple(params), not has_names(program.params)),
            Declared(tuple(state), not has_names(program.state)),
            self._bandit,
            self._drawn,
        )

    def kernel_address(self) -> int:
        """Compile the kernel if need be. The address is 0 if there is none."""
        try:
            return self.kernel.address(self.across) if self.kernel else 0
        except InputError as error:
            if not self._drawn and "Unknown attribute 'action" in str(error):
                raise InputError(
                    "this learner's kernel reads the actions drawn, but none is drawn for it here: "
                    "seat it in a finite game with feedback='sampled', and not as a base or a rule"
                ) from None
            raise

    @cached_property
    def job(self) -> Jobs:
        """The kernel's job, but for the places in the row. It points into this layout."""
        named = self.program.named_params
        params = Fields({name: array.shape for name, array in named.items()})
        self._params = aligned(params.end)
        for name, array in named.items():
            params.view(self._params, name)[...] = array
        self._params_table = params.table()
        self._state_table = self._state.table()

        job = np.zeros(1, LEARNER)
        job["params"] = address(self._params)
        job["n_params"] = params.end
        job["params_table"] = address(self._params_table)
        job["state_table"] = address(self._state_table)
        job["n"] = self.n
        job["n_loss"] = 1 if self._bandit else self.n
        job["size"] = self.size
        job["scratch"] = self._state.end
        job["scratch_height"] = self.program.scratch
        job["learning"] = True
        if self._base:
            job["base_kernel"] = self._base.learner.kernel_address()
            job["base_job"] = address(self._base.job)
            job["base"] = self._base_start
            job["base_width"] = self._base.width
            job["base_height"] = self.program.copies
        return job


class BankRow:
    """The row of one copy in a bank: its strategy, its losses, any draw, and its own memory."""

    def __init__(
        self, program: Program, n: int, across: bool, bandit: bool = False, drawn: bool = False
    ) -> None:
        draws = {"action": (), "key": ()} if drawn else {}
        self.feed = Fields({"strategy": (n,), "loss": (n,), **draws}, across)
        self.learner = LearnerLayout(program, n, across, bandit, drawn)
        self.width: int = self.feed.end + self.learner.size

    def arrays(self, rows: Floats) -> dict[str, Floats]:
        """Live views of all that lasts from round to round in (..., width) rows."""
        state = self.learner.arrays(rows[..., self.feed.end :])
        return {"strategy": self.feed.view(rows, "strategy"), **state}

    def first_row(self) -> Floats:
        row = np.zeros(self.width)
        self.feed.view(row, "strategy")[:] = self.learner.program.first_strategy(self.learner.n)
        row[self.feed.end :] = self.learner.first_memory()
        return row

    @cached_property
    def job(self) -> Jobs:
        starts = self.feed.starts
        job = self.learner.job.copy()
        job["strategy"] = starts["strategy"]
        job["loss"] = starts["loss"]
        job["memory"] = self.feed.end
        job["players"] = 1
        if "action" in starts:
            job["actions"] = starts["action"]
            job["key"] = starts["key"]
        return job


def restore(live: dict[str, Floats], saved: dict[str, Floats]) -> None:
    """Write saved arrays into live views of the same names and shapes."""
    require_fit(_shapes(live) == _shapes(saved))
    for name, array in saved.items():
        live[name][...] = array


def _shapes(arrays: dict[str, Floats]) -> dict[str, tuple[int, ...]]:
    return {name: array.shape for name, array in arrays.items()}


def require_fit(fits: bool) -> None:
    """Refuse a file whose parts do not belong together."""
    if not fits:
        raise InputError("the saved arrays do not fit the saved game and learners")
